#pragma once

#include "types/type_graph.h"

namespace symtype {

/// The roots and all that C needs to define them, ascending: everything that they refer to, but for the
/// members of a named struct or union that is only pointed to. The tags of all these come with them.
std::vector<TypeId> types_needed_by(const TypeGraph& graph, std::span<const TypeId> roots);

/// All ids from `first` on.
std::vector<TypeId> types_from(const TypeGraph& graph, TypeId first);

}  // namespace symtype
