#pragma once

#include <array>
#include <cstring>

#include "support/hash.h"
#include "support/id_index.h"
#include "types/type_store.h"

namespace symtype::dedup {

/// Distinct *shapes*: types whose references to named structs, unions and enums are cut off at the name.
///
/// That cut removes every cycle that C can make, so shapes are interned from the bottom up, and a shape's
/// children have lower ids than itself. Where a reference was cut stands a *leaf*, which has
/// Flag::Incomplete:
/// - with a name, it is just what a forward declaration of that name looks like;
/// - of Kind::Alias, it stands for its target, a shape too large to repeat inside its users;
/// - with neither, it closes a cycle that passes through no name.
class ShapeTable {
public:
    static bool is_leaf(const Type& shape) { return shape.has(Flag::Incomplete); }
    static Type leaf_for_name(const Type& type) {
        return {.kind = type.kind, .flags = static_cast<uint16_t>(Flag::Incomplete), .name = type.name};
    }
    static Type leaf_for_shape(TypeId shape) {
        return {.kind = Kind::Alias, .flags = static_cast<uint16_t>(Flag::Incomplete), .target = shape};
    }

    /// Growing step by step would touch twice the memory.
    void reserve(size_t shapes, size_t members) {
        store_.types.reserve(shapes);
        store_.members.reserve(members);
        index_.reserve(shapes);
    }

    /// `type.member_count` must be the number of `members`.
    TypeId intern(const Type& type, Members members = {}) {
        return TypeId{index_.intern(
            hash(type, members), [&](uint32_t id) { return equal(store_.types[id], type, members); },
            [&] { return index_of(store_.add(type, members)); })};
    }

    /// Void if there is no such leaf.
    [[nodiscard]] TypeId find_leaf(const Type& leaf) const {
        return TypeId{
            index_.find(hash(leaf, {}), [&](uint32_t id) { return equal(store_.types[id], leaf, {}); })};
    }

    [[nodiscard]] const TypeStore& store() const { return store_; }
    [[nodiscard]] uint32_t size() const { return store_.size(); }
    const Type& operator[](TypeId id) const { return store_[id]; }

    /// Calls `visit(child)` for the target and then each member's type. A leaf has no children.
    void for_each_child(const Type& shape, auto visit) const {
        if (is_leaf(shape)) return;
        visit(shape.target);
        for (const Member& member : store_.members_of(shape)) visit(member.type);
    }

private:
    static uint64_t hash(const Type& type, Members members) {
        const auto words = std::bit_cast<std::array<uint64_t, 4>>(type);
        uint64_t hash = hash_step(std::rotl(type.size, 40), words[0], words[1]);
        for (const Member& member : members) {
            const auto pair = std::bit_cast<std::array<uint64_t, 2>>(member);
            hash = hash_step(hash, pair[0], pair[1]);
        }
        return hash;
    }

    [[nodiscard]] bool equal(const Type& stored, const Type& type, Members members) const {
        return stored.same_fields(type) &&
               (members.empty() ||
                std::memcmp(store_.members_of(stored).data(), members.data(), members.size_bytes()) == 0);
    }

    TypeStore store_;
    IdIndex index_;
};

}  // namespace symtype::dedup
