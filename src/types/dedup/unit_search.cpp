#include "types/dedup/unit_search.h"

namespace symtype {
namespace {

bool is_complete(const TypeStore& store, TypeId root) {
    bool has_record = false;
    std::vector<bool> seen(store.size());
    for (std::vector<TypeId> pending{root}; !pending.empty();) {
        const TypeId id = pending.back();
        pending.pop_back();
        if (seen[index_of(id)]) continue;
        seen[index_of(id)] = true;
        const Type& type = store[id];
        if (type.has(Flag::Incomplete)) return false;
        if (type.is_modifier() || type.kind == Kind::Array || type.kind == Kind::Alias)
            pending.push_back(type.target);
        if (!type.is_record()) continue;
        has_record = true;
        for (const Member& member : store.members_of(type)) pending.push_back(member.type);
    }
    return has_record;
}

}  // namespace

bool has_layout_of(const Unit& unit, const std::function<bool(const Type&)>& is_wanted) {
    for (uint32_t node = 1; node < unit.store.size(); ++node) {
        const Type& type = unit.store.types[node];
        const bool may_be = type.kind == Kind::Typedef || (type.is_record() && !type.has(Flag::Incomplete));
        // One look is enough, and keeps a unit that repeats the name linear.
        if (may_be && type.named() && is_wanted(type)) return is_complete(unit.store, TypeId{node});
    }
    return false;
}

}  // namespace symtype
