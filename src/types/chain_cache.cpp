#include "types/chain_cache.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "types/type_graph.h"

namespace symtype {

ChainEnd ChainCache::follow(const TypeGraph& graph, TypeId first, KindSet links) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(tables_, [&](const auto& entry) { return entry.first == links; });
    Table& known = found != tables_.end() ? found->second : tables_.emplace_back(links, Table()).second;
    known.resize(graph.size());

    std::vector<TypeId> path;
    boost::unordered_flat_set<TypeId> on_path;
    TypeId id = first;
    for (; !known[index_of(id)] && links.contains(graph.type(id).kind) && on_path.insert(id).second;
         id = graph.type(id).target)
        path.push_back(id);

    ChainEnd rest;
    if (const std::optional<ChainEnd>& joined = known[index_of(id)]) {
        rest = *joined;
    } else if (!on_path.contains(id)) {
        rest.type = path.back();
    }
    for (; !path.empty(); path.pop_back()) {
        if (const Type link = graph.type(path.back()); link.kind == Kind::Array) rest.multiply(link.size);
        known[index_of(path.back())] = rest;
    }
    return {graph.type(rest.type).target, rest.count};
}

}  // namespace symtype
