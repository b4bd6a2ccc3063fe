#pragma once

// From a symbol of a file to where it is in this process.

#include <variant>

#include "import/process/loaded_object.h"
#include "import/verdict.h"
#include <symtype/import.h>

namespace symtype::imports {

/// What is kept of a symbol that passed the checks, once its file is closed.
struct CheckedSymbol {
    CheckedSymbol(const object::ElfFile& file, const object::Symbol& symbol);

    uint64_t value;
    uint64_t size;
    uint8_t type;
    /// For a variable, the names under which other objects may override it, with their versions.
    std::vector<std::string> exported_as;
};

std::variant<symtype_place, Refusal> locate(const CheckedSymbol& symbol, const LoadedObject& owner,
                                            const object::DebugFileFinder& finder);

}  // namespace symtype::imports
