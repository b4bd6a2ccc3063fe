#pragma once

#include <algorithm>
#include <vector>

#include "types/type.h"

namespace symtype {

/// Nodes and their members, in two flat arrays. Node 0 is void.
struct TypeStore {
    std::vector<Type> types{1};
    std::vector<Member> members;

    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(types.size()); }
    [[nodiscard]] TypeId next_id() const { return TypeId{size()}; }

    Type& operator[](TypeId id) { return types[index_of(id)]; }
    const Type& operator[](TypeId id) const { return types[index_of(id)]; }

    [[nodiscard]] Members members_of(const Type& type) const {
        return {members.data() + type.first_member, type.member_count};
    }
    std::span<Member> members_of(const Type& type) {
        return {members.data() + type.first_member, type.member_count};
    }

    /// `new_members` must not point into this store.
    TypeId add(const Type& type, Members new_members = {}) {
        types.push_back(with_members(type, new_members));
        return TypeId{size() - 1};
    }
    /// For a node without members. It searches them all, so it suits only a handful.
    TypeId find_or_add(const Type& wanted) {
        const auto found =
            std::ranges::find_if(types, [&](const Type& type) { return type.same_fields(wanted); });
        return found != types.end() ? TypeId{static_cast<uint32_t>(found - types.begin())} : add(wanted);
    }
    void replace(TypeId id, const Type& type, Members new_members = {}) {
        (*this)[id] = with_members(type, new_members);
    }

    /// The node behind all typedefs, qualifiers, type tags and aliases. A modifier if they form a loop.
    [[nodiscard]] const Type& unqualified(TypeId id) const {
        const Type* type = &(*this)[id];
        for (uint32_t steps = size(); steps > 0 && (type->is_modifier() || type->kind == Kind::Alias);
             --steps) {
            type = &(*this)[type->target];
        }
        return *type;
    }

    /// Keeps the memory, for the next use.
    void clear() {
        types.resize(1);
        members.clear();
    }

private:
    Type with_members(Type type, Members new_members) {
        type.first_member = static_cast<uint32_t>(members.size());
        type.member_count = static_cast<uint32_t>(new_members.size());
        members.insert(members.end(), new_members.begin(), new_members.end());
        return type;
    }
};

}  // namespace symtype
