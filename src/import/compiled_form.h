#pragma once

// A compiler that sees every use of a static may change it, and keep its name and its type in the source.

#include "import/verdict.h"
#include "types/symbol_info.h"

namespace symtype::imports {

/// Whether a typed function can be called as its prototype says. `file` holds its symbol.
std::optional<Refusal> check_convention(const SymbolInfo& function, const object::ElfFile& file);

/// Whether a variable has as many bytes as a type of it. A type of unknown size fits any.
std::optional<Refusal> check_size(const SymbolInfo& variable, const TypeGraph& graph, TypeId type);

}  // namespace symtype::imports
