#pragma once

#include <variant>

#include "open/typed_file.h"

namespace symtype {

/// A name, or an address within a symbol.
using SymbolQuery = std::variant<std::string_view, uint64_t>;

/// For each query, its functions and variables, typed or not. The DWARF is read for all of them together.
/// Throws for an address if the file has no symbol table.
std::vector<std::vector<SymbolInfo>> look_up_symbols(TypedFile& file, std::span<const SymbolQuery> queries);

}  // namespace symtype
