#pragma once

#include <vector>

#include "dwarf/die.h"
#include "dwarf/unit_header.h"
#include "support/cursor.h"

namespace symtype::dwarf {

/// What the scanner does with an entry.
enum class Role : uint8_t {
    Undefined,  ///< No abbreviation has this code.
    Skip,
    Member,
    UnusualMember,  ///< A bit-field, a base class, a static or annotated member, or one placed by an
                    ///< expression.
    Modifier,       ///< A pointer, reference or qualifier.
    Typedef,
    Record,
    Enumeration,
    Enumerator,
    Array,
    Subrange,
    Prototype,
    Parameter,
    Ellipsis,
    ParameterPack,
    Base,
    OtherType,
    Subprogram,
    Variable,
    Namespace,
    Annotation,
    ImportedUnit,
    Root,
};

/// What the scanner needs of an abbreviation to get to the next entry: eight bytes, so all stay in cache.
struct Abbreviation {
    static constexpr uint16_t kVariableSize = 0xffff;

    uint16_t size = kVariableSize;  ///< Of the attributes.
    Role role = Role::Undefined;
    bool has_children = false;
    uint32_t plan = 0;
};

/// Where a plain member, enumerator or parameter has its fields: two in three entries are such. Offsets are
/// as in a Slot, but from the entry's one-byte code and for words of four bytes.
struct PlainChild {
    /// Of the entry that it belongs in; Role::Undefined if the abbreviation is for anything else.
    Role parent = Role::Undefined;
    uint8_t size = 0;
    int8_t name_offset = 0;
    int8_t type_offset = 0;
    int8_t value_offset = 0;
    ValueClass name_class = ValueClass::Absent;
    uint16_t value_constant = 0;
    uint32_t name_mask = 0;
    uint32_t value_mask = 0;
};

/// One unit's abbreviations, compiled so that an entry of fixed size is never decoded at all: over nine in
/// ten are such, and their fields are read in place.
class AbbreviationTable {
public:
    /// Compiles the unit's table, unless it is the one that is already here.
    void load(const UnitHeader& unit);
    /// Compiles only what the unit's root entry needs.
    void load_root(const UnitHeader& unit);

    class Lookup;
    /// A handle that fits in registers.
    [[nodiscard]] Lookup lookup(ByteOrder order) const;
    [[nodiscard]] Tag tag(Abbreviation abbreviation) const { return plans_[abbreviation.plan].tag; }

    /// By an entry's first byte.
    [[nodiscard]] const std::array<PlainChild, 256>& plain_children() const { return plain_children_; }

    struct Decoded {
        const Slot* slots;  ///< Of the buffer.
        const uint8_t* next;
    };
    /// Decodes the entry of variable size whose attributes start at `at`.
    Decoded decode(Abbreviation abbreviation, const uint8_t* at, const UnitHeader& unit,
                   DieBuffer& buffer) const;

private:
    enum class Read : uint8_t {
        Fixed,
        Constant,
        Uleb,
        Sleb,
        Text,
        SizedBlock,
        UlebBlock,
        Data16,
        Indirect,
        Invalid
    };

    struct FormInfo {
        Read read = Read::Invalid;
        uint8_t width = 0;
        ValueClass value_class = ValueClass::Absent;

        [[nodiscard]] bool in_place() const { return read <= Read::Constant; }
    };

    /// Skips some bytes, and then reads one attribute.
    struct Step {
        uint32_t skip;
        Read read;
        uint8_t width;
        uint8_t field;  ///< kFieldCount if it is not wanted.
        uint64_t constant;
    };

    struct Plan {
        Slots slots;
        Tag tag;
        uint32_t code;
        uint32_t first_step;
        uint32_t step_count;
        uint32_t tail;  ///< Bytes after the last step.
        /// It has no steps: an inline name comes first, and a short `tail` follows. gcc's short names are
        /// such.
        bool name_then_fixed;
    };

    /// Where in a DieBuffer the parts of an entry with `name_then_fixed` go.
    static constexpr size_t kTailOffset = 8;
    static constexpr size_t kMaxTail = 32;
    static constexpr size_t kNameIndex = 8;
    static constexpr size_t kStandardForms = static_cast<size_t>(Form::Addrx4) + 1;

    [[nodiscard]] static FormInfo describe_form(uint64_t form, Encoding encoding);
    /// Calls `visit(field, form, constant)` for each attribute of one abbreviation.
    void for_each_attribute(Cursor& cursor, Role role, auto visit) const;
    /// Starts over, and calls `visit(code, cursor)` for each abbreviation until that returns false.
    void for_each_abbreviation(const UnitHeader& unit, auto visit);
    void compile(uint64_t code, Cursor& cursor);
    void note_plain_child(uint64_t code, const Slots& slots);
    void compile_steps(Plan& plan, Role role, Cursor attributes);
    static uint64_t read_value(const Step& step, Cursor& cursor, const uint8_t* unit_start);

    const DebugFile* file_ = nullptr;
    uint64_t offset_ = 0;
    bool unplaced_thread_locals_ = false;
    Encoding encoding_;
    std::array<FormInfo, kStandardForms> forms_;

    std::vector<Abbreviation> by_code_;
    std::array<PlainChild, 256> plain_children_;
    std::vector<Plan> plans_;
    std::vector<Step> steps_;
};

class AbbreviationTable::Lookup {
public:
    Lookup(const AbbreviationTable& table, ByteOrder order)
        : by_code_(table.by_code_), plans_(table.plans_.data()), order_(order) {}

    /// Of Role::Undefined if there is none.
    [[nodiscard]] Abbreviation find(uint64_t code) const {
        return code < by_code_.size() ? by_code_[code] : Abbreviation{};
    }
    /// The entry of fixed size whose attributes start at `at`.
    [[nodiscard]] Die view(Abbreviation abbreviation, const uint8_t* at) const {
        return {plans_[abbreviation.plan].slots.data(), at, order_};
    }

private:
    std::span<const Abbreviation> by_code_;
    const Plan* plans_;
    ByteOrder order_;
};

inline AbbreviationTable::Lookup AbbreviationTable::lookup(ByteOrder order) const { return {*this, order}; }

}  // namespace symtype::dwarf
