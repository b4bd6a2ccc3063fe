#pragma once

#include <optional>

#include "dwarf/debug_file.h"

namespace symtype::dwarf {

struct SourceLine {
    std::string file;  ///< As the compiler was given it.
    uint64_t line = 0;
};

/// The source line of each address, from all line programs of .debug_line (versions 2 to 5).
/// The addresses must be sorted. No table is built, so memory does not grow with the file.
std::vector<std::optional<SourceLine>> find_source_lines(const DebugFile& file,
                                                         std::span<const uint64_t> addresses);

}  // namespace symtype::dwarf
