#pragma once

#include "object/symbol_table.h"
#include "object/xcoff/file.h"

namespace symtype::object::xcoff {

/// One symbol for each function, variable, source file and reference among the entries, in their order.
std::vector<Symbol> to_symbols(const File& file, std::span<const Entry> entries);

/// Whether it is a csect of data that was made for a section with a name like ELF's, such as ".rodata".
bool is_named_section(const Entry& entry);

}  // namespace symtype::object::xcoff
