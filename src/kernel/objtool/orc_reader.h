#pragma once

#include <functional>

#include "kernel/objtool/orc.h"
#include "object/elf_file.h"

namespace symtype::objtool {

struct OrcRow {
    std::string_view section;  ///< Empty in a linked file.
    uint64_t address = 0;      ///< In an object, from the start of the section.
    std::string_view symbol;   ///< The one that covers it, if any does.
    uint64_t offset = 0;       ///< From the symbol.
    OrcEntry entry;
};

/// A line of objtool's dump: ".text+1f:type:call sp:sp+8 bp:(und) signal:0".
std::string to_text(const OrcRow& row);

/// The dialect that a file's ORC is in: `chosen` unless that is null, or else what the file shows.
/// Throws if it shows none or another, since the wrong one would print wrong registers.
const Dialect& dialect_of_tables(const object::ElfFile& elf, const Dialect* chosen);

/// Reads the ORC of a kernel, module or object, in the order of its table. Throws if it has none.
void read_orc(const object::ElfFile& elf, const Dialect& dialect,
              const std::function<void(const OrcRow&)>& visit);

}  // namespace symtype::objtool
