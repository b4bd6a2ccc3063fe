#pragma once

#include "support/error.h"
#include "types/dedup/unit.h"
#include "types/type_graph.h"

namespace symtype {

/// Fills an empty unit with a graph's types from `first` on, and the earlier ones that they use.
/// Refuses a kind that is unknown, since nobody can tell which of its words are references.
void copy_to_unit(const TypeGraph& graph, TypeId first, Unit& unit, const Origin& place);

}  // namespace symtype
