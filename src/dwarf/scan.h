#pragma once

#include <bit>

#include "dwarf/unit_group.h"
#include "types/dedup/unit.h"

namespace symtype::dwarf {

/// Which positions hold a type. Nodes are made in order of position, so the count of earlier marks is the
/// node's id. At a bit and a half for each byte of DWARF, it stays in cache where a table would not.
class TypePositions {
public:
    void clear() { bits_.clear(); }
    void cover(Position end) { bits_.resize(end / 64 + 1); }
    void mark(Position position) { bits_[position / 64] |= uint64_t{1} << position % 64; }

    /// Call after the last mark().
    void count() {
        earlier_.resize(bits_.size());
        uint32_t total = 0;
        for (size_t i = 0; i < bits_.size(); ++i) {
            earlier_[i] = total;
            total += static_cast<uint32_t>(std::popcount(bits_[i]));
        }
    }
    [[nodiscard]] bool marked(Position position) const {
        return (bits_[position / 64] >> position % 64 & 1) != 0;
    }
    [[nodiscard]] TypeId node_at(Position position) const {
        const uint64_t below = bits_[position / 64] & ((uint64_t{1} << position % 64) - 1);
        return TypeId{earlier_[position / 64] + static_cast<uint32_t>(std::popcount(below))};
    }

private:
    std::vector<uint64_t> bits_;
    std::vector<uint32_t> earlier_;
};

/// What one pass over a group's entries leaves for the steps that need random access.
///
/// The pass itself fills a Unit with a node for each type. Until link_types(), the references in those nodes
/// are positions, not ids.
struct Scan {
    struct Subprogram {
        Position position;
        uint32_t first_parameter = 0;  ///< In `parameters`; zero if there is none.
        uint32_t last_parameter = 0;
        bool variadic = false;
        bool declaration = false;
    };
    struct Parameter {
        Position position = 0;
        uint32_t next = 0;
    };
    struct Variable {
        Position position;
        bool in_function;
    };
    /// A btf_type_tag or btf_decl_tag entry, and the entry that it is about.
    struct Tagging {
        Position owner;
        uint32_t component;  ///< Which of the owner's members or parameters, or kWholeDeclaration.
        Position annotation;
    };

    TypePositions types;
    std::vector<Subprogram> subprograms;
    std::vector<Parameter> parameters;
    std::vector<Variable> variables;
    std::vector<Tagging> taggings;
    /// Nodes that cannot be finished until other nodes are known.
    std::vector<TypeId> enums;
    std::vector<TypeId> member_pointers;
    std::vector<TypeId> padded_atomics;
    std::vector<std::pair<TypeId, uint64_t>> padded_vectors;  ///< With their size in bytes.
    std::vector<TypeId> unsorted_records;
    /// Definitions that take their name from a declaration elsewhere.
    std::vector<std::pair<TypeId, Position>> specifications;

    void clear() {
        types.clear();
        subprograms.clear();
        parameters.assign(1, {});
        variables.clear();
        taggings.clear();
        enums.clear();
        member_pointers.clear();
        padded_atomics.clear();
        padded_vectors.clear();
        unsorted_records.clear();
        specifications.clear();
    }

    /// Throws if no type is there.
    [[nodiscard]] TypeId node_at(const UnitGroup& group, Position position) const {
        if (!types.marked(position)) [[unlikely]] {
            fail(group.describe(position), "corrupt: this is referred to as a type, and is not one");
        }
        return types.node_at(position);
    }
};

/// The block of Deduplicator::add_strings that holds a file's .debug_str.
struct StringTokens {
    const DebugFile* file = nullptr;
    uint32_t first = 0;
    uint64_t size = 0;
};

/// The token for an entry's name, which needs no look at the text if its file has a block.
class NameReader {
public:
    NameReader(const UnitReader& reader, StringTokens tokens, Unit& unit)
        : reader_(&reader),
          unit_(&unit),
          first_(tokens.first),
          limit_(tokens.file == reader.header().file ? tokens.size : 0) {}

    NameId operator()(const Die& die) const { return (*this)(die.value(Field::Name)); }
    NameId operator()(Value name) const {
        if (name.value_class == ValueClass::StrIndex)
            name = {reader_->string_offset(name.number), ValueClass::StrOffset};
        if (name.value_class == ValueClass::StrOffset && name.number < limit_) {
            return NameId{first_ + static_cast<uint32_t>(name.number)};
        }
        return name.present() ? by_text(name) : NameId::None;
    }

private:
    [[nodiscard, gnu::noinline]] NameId by_text(Value name) const {
        return unit_->name_in_blob(reader_->text(name));
    }

    const UnitReader* reader_;
    Unit* unit_;
    uint32_t first_;
    uint64_t limit_;
};

/// Steps over every entry of the group once, as the group grows.
void scan_group(UnitGroup& group, StringTokens tokens, Unit& unit, Scan& scan);

/// Turns the positions in the unit's nodes into ids, and finishes the nodes that depend on others.
void link_types(UnitGroup& group, Unit& unit, Scan& scan);

/// Calls `visit(name, text)` for an annotation entry, and for those that gcc chains to it.
void for_each_annotation(UnitGroup& group, Position first,
                         const std::function<void(std::string_view, std::string_view)>& visit);

}  // namespace symtype::dwarf
