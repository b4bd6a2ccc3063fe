#pragma once

#include "symbols/symbol_binder.h"

namespace symtype {

/// Pairs a file's symbols with what its CTF or BTF lists. Those formats go by names: they list statics, weak
/// defaults and mere declarations alike, and leave out aliases. The ELF symbols tell which is which.
///
/// Returns every defined function and data symbol. Unless `elf` is an object file, whose symbols are all
/// there, it adds the entries that no symbol has the name of; those have no name of their own and no section.
/// `elf` is null for a raw file. A definition counts as `external` unless it is listed among the statics.
std::vector<TypedSymbol> bind_by_name(const object::ElfFile* elf, const dwarf::FileResult& file,
                                      const TypeGraph& graph);

}  // namespace symtype
