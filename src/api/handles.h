#pragma once

// What stands behind the public handles. In symtype::api, `Type`, `Kind` and `Member` are the public ones,
// and the graph's own are written with `symtype::`.

#include <deque>

#include "ctf/view.h"
#include "open/typed_file.h"
#include <symtype/symtype.hpp>

namespace symtype::api::detail {

/// A graph that public types point to.
struct Graph {
    Graph(std::shared_ptr<const TypeGraph> graph, std::string_view its_format, std::string file);

    std::shared_ptr<const TypeGraph> types;
    std::string_view format;
    std::string place;
    /// For CTF, in which a forward means what its tag does in the dict that led to it. That is the scope.
    const ctf::View* dicts = nullptr;

    /// With a forward resolved.
    [[nodiscard]] Type reach(TypeId id, uint32_t scope) const;
};

/// The graphs of one file, each once, so that equal nodes are equal types. They never move.
class Graphs {
public:
    explicit Graphs(std::string place) : place_(std::move(place)) {}

    const Graph& add(const std::shared_ptr<const TypeGraph>& types, std::string_view format) {
        const auto known = std::ranges::find(graphs_, types, &Graph::types);
        return known != graphs_.end() ? *known : graphs_.emplace_back(types, format, place_);
    }

private:
    std::string place_;
    std::deque<Graph> graphs_;
};

struct Access {
    static Type make_type(const Graph* graph, uint32_t id, uint32_t scope) {
        Type type;
        type.graph_ = graph;
        type.id_ = id;
        type.scope_ = scope;
        return type;
    }
    /// Null for no type.
    static const Graph* unchecked_graph(Type type) { return type.graph_; }
    /// Throws unless it is a type of its graph.
    static const Graph& graph_of(Type type);
    static TypeId id_of(Type type) { return TypeId{type.id_}; }
    static uint32_t scope_of(Type type) { return type.scope_; }

    /// The unpacked bytes, and how they were opened.
    static std::pair<Blob, symtype::OpenOptions> source_of(const File& file);
};

}  // namespace symtype::api::detail
