#include "types/dedup/unit_layouts.h"

#include "types/dedup/shape_table.h"
#include "types/query/type_names.h"

namespace symtype {

UnitLayouts::UnitLayouts(Unit& unit, const std::function<bool(const Type&)>& is_wanted)
    : store_(unit.store), is_kept_(unit.store.size()) {
    is_kept_[0] = true;
    for (uint32_t node = 1; node < store_.size(); ++node) {
        const Type& type = store_.types[node];
        if (kNamedTypes.contains(type.kind) && type.named() && is_wanted(type)) keep(TypeId{node});
    }
    const size_t wanted = kept_.size();
    for (size_t next = 0; next < kept_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
        const Type& type = store_[kept_[next]];
        // The definitions of a wanted name are all kept, in whichever unit they are.
        lacks_a_part_ |= type.has(Flag::Incomplete) && next >= wanted;
        has_record_ |= type.is_record() && !type.has(Flag::Incomplete);
        if (type.is_modifier() || type.kind == Kind::Array || type.kind == Kind::Alias) keep(type.target);
        if (!type.is_record()) continue;
        for (const Member& member : store_.members_of(type)) keep(member.type);
    }
}

void UnitLayouts::keep(TypeId id) {
    if (!is_kept_[index_of(id)]) kept_.push_back(id);
    is_kept_[index_of(id)] = true;
}

void UnitLayouts::drop_the_rest() {
    const size_t held_by_value = kept_.size();
    for (size_t next = 0; next < kept_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
        Type& type = store_[kept_[next]];
        if (next >= held_by_value && type.is_tagged() && type.named())
            type = dedup::ShapeTable::leaf_for_name(type);
        keep(type.target);
        for (const Member& member : store_.members_of(type)) keep(member.type);
    }
    std::vector<TypeId> moved(store_.size());
    for (uint32_t i = 0; i < kept_.size(); ++i) moved[index_of(kept_[i])] = TypeId{i + 1};
    TypeStore small;
    for (const TypeId id : kept_) small.add(store_[id], store_.members_of(store_[id]));
    for (Type& type : small.types) type.target = moved[index_of(type.target)];
    for (Member& member : small.members) member.type = moved[index_of(member.type)];
    store_ = small;  // a copy, which keeps the room for the next unit
}

}  // namespace symtype
