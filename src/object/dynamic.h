#pragma once

// What a linked file asks of the dynamic loader.

#include <string>

#include "object/elf_file.h"

namespace symtype::object {

/// Empty if it has none.
std::string soname_of(const ElfFile& file);

struct NeededSymbol {
    std::string name;
    std::string version;  ///< Empty if any will do.
    bool is_weak = false;
    /// A library's variable, of which a program holds the live copy.
    bool is_copy = false;
};

/// What an object or a linked file takes from other files.
std::vector<NeededSymbol> needed_symbols(const ElfFile& file);

}  // namespace symtype::object
