#include "types/query/reach.h"

namespace symtype {

std::vector<TypeId> types_needed_by(const TypeGraph& graph, std::span<const TypeId> roots) {
    enum class Need : uint8_t { Nothing, Declaration, Definition };
    std::vector<Need> needs(graph.size());
    std::vector<TypeId> pending;
    const auto require = [&](TypeId id, Need need) {
        if (needs[index_of(id)] >= need) return;
        needs[index_of(id)] = need;
        pending.push_back(id);
    };
    for (const TypeId id : roots) require(id, Need::Definition);
    std::vector<Member> scratch;
    while (!pending.empty()) {
        const TypeId id = pending.back();
        pending.pop_back();
        const Type type = graph.type(id);
        Need need = needs[index_of(id)];
        if (type.is_record() && type.named() && need == Need::Declaration) continue;
        if (type.is_record() || type.kind == Kind::Array) {
            need = Need::Definition;
        } else if (!type.is_modifier() && type.kind != Kind::Variable && type.kind != Kind::DataSection) {
            need = Need::Declaration;
        }
        require(type.target, need);
        for (const Member& member : graph.members(id, scratch)) require(member.type, need);
    }
    for (const TypeId tag : graph.select({Kind::DeclTag}, std::nullopt)) {
        needs[index_of(tag)] = std::max(needs[index_of(tag)], needs[index_of(graph.type(tag).target)]);
    }
    std::vector<TypeId> needed = types_from(graph, TypeId{1});
    std::erase_if(needed, [&](TypeId id) { return needs[index_of(id)] == Need::Nothing; });
    return needed;
}

std::vector<TypeId> types_from(const TypeGraph& graph, TypeId first) {
    std::vector<TypeId> ids(graph.size() - index_of(first));
    for (uint32_t i = 0; i < ids.size(); ++i) ids[i] = TypeId{index_of(first) + i};
    return ids;
}

}  // namespace symtype
