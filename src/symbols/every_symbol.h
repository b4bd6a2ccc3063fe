#pragma once

#include "symbols/policy.h"

namespace symtype {

/// Declares every function and variable that has a symbol, with its type in the source.
std::unique_ptr<SymbolPolicy> every_symbol_policy(const ObjectFiles& files);
/// The same for a file whose definitions come from CTF. `elf` is null for a raw file.
std::unique_ptr<SymbolPolicy> listed_symbols_policy(std::shared_ptr<const object::ElfFile> elf);

}  // namespace symtype
