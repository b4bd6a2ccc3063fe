#pragma once

// Functions and variables of an ELF file's symbol table, as yet without types.

#include "object/elf_file.h"
#include "types/query/type_names.h"
#include "types/symbol_info.h"

namespace symtype {

/// With any version. With `derived`, instead those that a compiler named after it: "name.isra.0", "name.1".
std::vector<SymbolInfo> find_symbols_named(const object::ElfFile& file, std::string_view name, bool derived);
/// Those that cover the address or, if they have no size, stand at it.
std::vector<SymbolInfo> find_symbols_at(const object::ElfFile& file, uint64_t address);
/// Without mere labels.
std::vector<SymbolInfo> find_all_symbols(const object::ElfFile& file);
/// What .dynsym offers to other files. A version follows the name, as in NAME@OLD and NAME@@DEFAULT.
std::vector<SymbolInfo> find_dynamic_exports(const object::ElfFile& file);
void consider_symbol_names(const object::ElfFile& file, NearNames& near);

}  // namespace symtype
