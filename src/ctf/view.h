#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "ctf/archive.h"
#include "support/lazy.h"
#include "types/type_graph.h"

namespace symtype::ctf {

/// A type as CTF names it. Siblings use the same ids, so an id means nothing without its dict.
struct TypeRef {
    uint32_t dict = 0;  ///< In Archive::entries().
    uint32_t id = 0;    ///< Zero for none.

    explicit operator bool() const { return id != 0; }
    bool operator==(const TypeRef&) const = default;
};

/// All the dicts of an archive as one type graph, which decodes a record only when asked for it.
///
/// The first dict keeps its ids, and each later one continues them. Arrays have the source's dimensions, a
/// member that cites a slice is a bit-field, and what CTF cannot represent is of Kind::Unknown.
class View final : public TypeGraph {
public:
    explicit View(std::shared_ptr<const Archive> archive);

    [[nodiscard]] const Archive& archive() const { return *archive_; }

    [[nodiscard]] uint32_t size() const override {
        return static_cast<uint32_t>(records_.size() + made_.size());
    }
    [[nodiscard]] Type type(TypeId id) const override;
    [[nodiscard]] Members members(TypeId id, std::vector<Member>& scratch) const override;
    [[nodiscard]] std::string_view name(NameId id) const override;
    [[nodiscard]] Target target() const override { return target_; }

    /// Throws if the dict has no such type.
    [[nodiscard]] TypeId find(TypeRef type) const { return reference(parts_[type.dict], type.id); }
    /// The dict that holds a record, and its id there. Nothing for void and for a type that the view made.
    [[nodiscard]] TypeRef stored_as(TypeId id) const;
    /// Throws if the dict has no such type.
    [[nodiscard]] Record record(TypeRef type) const { return record_at(stored(parts_[type.dict], type.id)); }
    /// How many records a dict has of its own.
    [[nodiscard]] uint32_t record_count(uint32_t dict) const { return parts_[dict].count; }

    /// A dict's own types, less those that only help to spell another: void, slices and reversed dimensions.
    [[nodiscard]] std::vector<TypeId> own_types(uint32_t dict) const;
    /// The definition that a forward stands for in a dict, which is that of the symbol that led to it.
    /// Any other type, and a forward whose tag neither the dict nor its parent defines, is returned as it is.
    [[nodiscard]] TypeId resolve_forward(TypeId id, uint32_t dict) const;

private:
    struct DictPart {
        const Dict* dict;
        uint32_t parent;
        uint32_t first_id;
        uint32_t count;
        uint32_t first_name;
    };

    using Tags = boost::unordered_flat_map<std::pair<RecordKind, std::string_view>, TypeId>;

    [[nodiscard]] std::unique_ptr<Tags> index_tags(const DictPart& part) const;
    [[nodiscard]] const DictPart& part_of(TypeId id) const;
    [[nodiscard]] Record record_at(TypeId id) const {
        return part_of(id).dict->record_at(records_[index_of(id)]);
    }
    /// The record that an id of a dict means, and the type that it means.
    [[nodiscard]] TypeId stored(const DictPart& part, uint32_t id) const;
    [[nodiscard]] TypeId reference(const DictPart& part, uint32_t id) const;
    [[nodiscard]] NameId name_in(const DictPart& part, uint32_t reference) const;
    [[nodiscard]] Type decode(TypeId id) const;
    [[nodiscard]] Type narrow_integer(const DictPart& part, Record slice) const;
    [[nodiscard]] Member field(const DictPart& part, Record::Field field) const;
    void restore_dimensions(TypeId outermost);
    [[nodiscard]] uint8_t size_of_long() const;

    std::shared_ptr<const Archive> archive_;
    std::vector<DictPart> parts_;
    std::vector<uint32_t> records_{0};  ///< Where each is among the types of its dict.
    std::vector<RecordKind> kinds_;
    /// Types that have no record, numbered after those that do: the unknown type, and inner dimensions.
    std::vector<Type> made_;
    boost::unordered_flat_map<TypeId, Type> restored_arrays_;
    std::vector<bool> is_inner_dimension_;
    Target target_;
    mutable std::mutex tags_mutex_;
    std::vector<Lazy<Tags>> tags_{archive_->entries().size()};  ///< By dict.
};

}  // namespace symtype::ctf
