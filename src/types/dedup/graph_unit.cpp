#include "types/dedup/graph_unit.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace symtype {

void UnitCopier::copy(std::span<TypeId> types, Unit& unit, const Origin& place) {
    std::vector<TypeId> sources{TypeId::Void};
    const auto node_for = [&](TypeId id) {
        if (id != TypeId::Void && node_of_[index_of(id)] == TypeId::Void) {
            node_of_[index_of(id)] = TypeId{static_cast<uint32_t>(sources.size())};
            sources.push_back(id);
        }
        return node_of_[index_of(id)];
    };
    for (TypeId& id : types) id = node_for(id);

    boost::unordered_flat_map<NameId, uint64_t> namesakes;
    std::vector<Member> scratch;
    for (size_t next = 1; next < sources.size(); ++next) {
        const TypeId id = sources[next];
        Type type = graph_.type(id);
        if (type.kind == Kind::Unknown && type.detail != 0) {
            fail(place.describe(), "type {} is of the unknown kind {}, so the types cannot be renumbered",
                 index_of(id), type.detail);
        }
        type.name = unit.name(graph_.name(type.name));
        type.target = node_for(type.target);
        // Two variables of one graph are two objects, however alike they look.
        if (type.kind == Kind::Variable) type.size = namesakes[type.name]++;
        const TypeId node = unit.store.add(type, graph_.members(id, scratch));
        for (Member& member : unit.store.members_of(unit.store[node])) {
            member.name = unit.name(graph_.name(member.name));
            member.type = node_for(member.type);
        }
    }
    for (const TypeId id : sources) node_of_[index_of(id)] = TypeId::Void;
}

void copy_to_unit(const TypeGraph& graph, TypeId first, Unit& unit, const Origin& place) {
    std::vector<TypeId> types;
    for (uint32_t id = index_of(first); id < graph.size(); ++id) types.push_back(TypeId{id});
    UnitCopier(graph).copy(types, unit, place);
}

}  // namespace symtype
