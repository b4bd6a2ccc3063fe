#pragma once

#include "symbols/policy.h"

namespace symtype {

/// Declares every function and variable that has a symbol, with its type in the source.
std::unique_ptr<SymbolPolicy> every_symbol_policy(const ObjectFiles& files);

}  // namespace symtype
