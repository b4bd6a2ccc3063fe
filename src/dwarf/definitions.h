#pragma once

#include "dwarf/options.h"
#include "dwarf/scan.h"
#include "types/definition.h"

namespace symtype::dwarf {

/// Reads the functions and variables that the options want, after link_types(). Each gets one of the unit's
/// symbols, in the same order; its name and type are those that the deduplicator returns for that.
/// Definition::unit is an index in the directory, and Definition::origin one in the result.
///
/// Only the first `own_parts` of the group count: the others joined for their types.
std::vector<Definition> read_definitions(UnitGroup& group, size_t own_parts, const Scan& scan,
                                         const Options& options, Unit& unit);

}  // namespace symtype::dwarf
