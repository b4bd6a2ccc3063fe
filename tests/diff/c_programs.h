#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/compare/change.h"

namespace symtype::test {

/// A random C program, the same with one random change, and what that change is.
struct ChangedProgram {
    /// Every name in it starts with this, so that many programs fit in one file.
    std::string prefix;
    std::string before;
    std::string after;

    std::string title;  ///< Of the symbol or type that has the change.
    /// Each is a change's name and that of its member or enumerator, if any. Shifts and sizes are left out.
    std::vector<std::string> changes;
    std::optional<Impact> impact;  ///< Unless it depends on the layout.
};

ChangedProgram changed_program(uint32_t seed);

}  // namespace symtype::test
