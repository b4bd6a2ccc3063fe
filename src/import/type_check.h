#pragma once

#include "import/verdict.h"
#include "types/compare/side.h"

namespace symtype::imports {

/// The first difference between the importer's type and the provider's, through all pointers and callbacks.
/// The names of typedefs do not count, nor does a struct that either side only declares.
std::optional<Refusal> check_type(Kind kind, std::string_view name, Side& importer, TypeId expected,
                                  Side& provider, TypeId actual);

}  // namespace symtype::imports
