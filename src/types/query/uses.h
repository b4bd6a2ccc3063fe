#pragma once

// Who uses a type. Qualifiers and typedefs of the type count as the type; what a typedef stands for does not
// count as the typedef.

#include <string>

#include "types/type_graph.h"

namespace symtype {

enum class Relation : uint8_t {
    Contains,  ///< Holds it by value, at any depth.
    PointsTo,  ///< Has a member that is a pointer to it.
    Takes,     ///< Has it, or a pointer to it, as a parameter.
    Returns,   ///< The same for the result.
};

struct Use {
    /// A struct or union, the typedef that names one, a variable or a function.
    TypeId owner = TypeId::Void;
    // For a member or a variable: the way from the owner to the use, where that is, and its declared type.
    std::string path;
    uint64_t bit_offset = 0;
    TypeId type = TypeId::Void;
};

struct UseQuery {
    Relation relation = Relation::Contains;
    std::vector<TypeId> types;
    /// If not zero, only what has exactly so many levels of pointer to one of `types` counts.
    unsigned stars = 0;
};

/// One for each function, variable, or member of the owner itself. Sorted by the owners' names.
std::vector<Use> find_uses(const TypeGraph& graph, const UseQuery& query, std::string_view place);

}  // namespace symtype
