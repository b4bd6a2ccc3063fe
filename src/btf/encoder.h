#pragma once

#include "btf/draft.h"
#include "btf/simplify.h"
#include "types/type_graph.h"

namespace symtype::btf {

/// Ids of a graph that need no record unless another type uses them.
struct OptionalTypes {
    uint32_t first = 0;
    uint32_t end = 0;
};

/// Makes standalone BTF of a graph whose units went through simplify(). The records keep the graph's order
/// and its names. Throws, naming `place` and the type, if a size or offset does not fit in BTF's fields.
Draft encode(OwnedGraph& graph, OptionalTypes optional, Features features, std::string_view place);

}  // namespace symtype::btf
