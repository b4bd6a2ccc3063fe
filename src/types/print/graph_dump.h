#pragma once

// The graph's nodes as they are, for any format. docs/dump.md gives the fields.

#include "support/text_output.h"
#include "types/type_graph.h"

namespace symtype {

/// A line for each type, and an indented one for each member.
void write_listing(const TypeGraph& graph, std::span<const TypeId> types, TextOutput& out);

/// `format` names what the graph was read from.
void write_json(const TypeGraph& graph, std::span<const TypeId> types, std::string_view format,
                TextOutput& out);

}  // namespace symtype
