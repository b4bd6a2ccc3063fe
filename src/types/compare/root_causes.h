#pragma once

#include "types/compare/change.h"
#include "types/compare/links.h"
#include "types/compare/side.h"

namespace symtype {

/// All that a comparison has seen.
struct Walk {
    /// How a node was first reached.
    struct Trail {
        uint32_t holder = 0;  ///< The nearest symbol or type before it; none for what was asked for.
        uint32_t link = 0;    ///< The holder's, in LinkGraph::links.
        uint32_t origin = 0;  ///< What was asked for; none while the node is not reached.
        uint32_t depth = 0;
    };
    struct Symbol {
        Kind kind = Kind::Void;
        std::string_view name;
    };

    LinkGraph graph;
    std::vector<Trail> trails;
    std::vector<Symbol> symbols{1};  ///< By node: they are the first.
    /// By node, in the order of the walk.
    std::vector<std::pair<uint32_t, std::vector<Change>>> changes;
};

/// "{FIRST, ...}"
std::string anonymous_enum_name(const TypeGraph& graph, TypeId id);

/// Leaves out the types whose changes only follow from those of another, joins the copies of a type, and adds
/// paths and counts.
std::vector<Finding> find_root_causes(Walk walk, Side& before, Side& after);

}  // namespace symtype
