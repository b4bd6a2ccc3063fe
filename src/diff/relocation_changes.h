#pragma once

#include "diff/scope.h"
#include "types/compare/change.h"
#include "types/compare/side.h"

namespace symtype::diff {

/// What changed among the members, types and enumerators that BPF programs relocate.
///
/// A loader fits offsets, sizes and values to the kernel, so changes to those are compatible. What breaks a
/// program is a name that is gone, unless the program tests for it, and a member of another type.
std::vector<Finding> find_relocation_changes(const Scope& scope, Side& before, Side& after);

}  // namespace symtype::diff
