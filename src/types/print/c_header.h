#pragma once

#include "support/text_output.h"
#include "types/type_graph.h"

namespace symtype {

/// Writes a vmlinux.h: a C header in which every type has the size, and every member the offset, that the
/// graph gives it. It defines `roots` (types, functions, variables) and what they need; without any, all the
/// types, and the prototypes of the kfuncs. `place` is for errors.
void write_c_header(const TypeGraph& graph, std::span<const TypeId> roots, TextOutput& out,
                    std::string_view place);

}  // namespace symtype
