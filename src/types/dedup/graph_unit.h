#pragma once

#include "support/error.h"
#include "types/dedup/unit.h"
#include "types/type_graph.h"

namespace symtype {

/// Makes units of parts of one graph, which must outlive it.
class UnitCopier {
public:
    explicit UnitCopier(const TypeGraph& graph) : graph_(graph), node_of_(graph.size()) {}

    /// Fills an empty unit with these types and all that they use, and replaces each id by its node's.
    /// Refuses a kind from a newer format, since nobody can tell which of its words are references.
    void copy(std::span<TypeId> types, Unit& unit, const Origin& place);

private:
    const TypeGraph& graph_;
    std::vector<TypeId> node_of_;  ///< All void between calls.
};

/// Fills an empty unit with a graph's types from `first` on, and the earlier ones that they use.
void copy_to_unit(const TypeGraph& graph, TypeId first, Unit& unit, const Origin& place);

}  // namespace symtype
