#pragma once

#include "support/text_output.h"
#include "types/type_graph.h"

namespace symtype {

/// Draws the roots for Graphviz, with the structs, unions and enums up to `depth` references away.
/// Those at the rim are drawn without their members. `place` is for errors.
void write_dot(const TypeGraph& graph, std::span<const TypeId> roots, unsigned depth, TextOutput& out,
               std::string_view place);

}  // namespace symtype
