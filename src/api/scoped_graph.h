#pragma once

#include "api/handles.h"

namespace symtype::api::detail {

/// A graph as one of its types sees it: in CTF, with each forward resolved in that type's scope.
class ScopedGraph final : public TypeGraph {
public:
    explicit ScopedGraph(Type viewer) : graph_(&Access::graph_of(viewer)), scope_(Access::scope_of(viewer)) {}

    [[nodiscard]] uint32_t size() const override { return graph_->types->size(); }
    [[nodiscard]] symtype::Type type(TypeId id) const override {
        symtype::Type node = graph_->types->type(id);
        node.target = resolve(node.target);
        return node;
    }
    [[nodiscard]] Members members(TypeId id, std::vector<symtype::Member>& scratch) const override {
        const Members stored = graph_->types->members(id, scratch);
        if (graph_->dicts == nullptr) return stored;
        // `stored` may lie in `scratch`.
        scratch = std::vector(stored.begin(), stored.end());
        for (symtype::Member& member : scratch) member.type = resolve(member.type);
        return scratch;
    }
    [[nodiscard]] std::string_view name(NameId id) const override { return graph_->types->name(id); }
    [[nodiscard]] Target target() const override { return graph_->types->target(); }
    [[nodiscard]] std::vector<TypeId> select(KindSet kinds,
                                             std::optional<std::string_view> wanted) const override {
        return graph_->types->select(kinds, wanted);
    }

private:
    [[nodiscard]] TypeId resolve(TypeId id) const { return Access::id_of(graph_->reach(id, scope_)); }

    const Graph* graph_;
    uint32_t scope_;
};

}  // namespace symtype::api::detail
