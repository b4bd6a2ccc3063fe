#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace symtype::fuzz {

/// A group of parsers, and the commands that lead through them to all that uses their results.
struct Target {
    std::string_view name;
    /// In an ELF file, most mutations go to the sections whose names hold one of these. Empty for any
    /// section.
    std::vector<std::string_view> sections;
    /// `@` is the input as a file, and `%` as text. tools/fuzz makes the other files that they name.
    std::vector<std::string_view> commands;
};

std::span<const Target> all_targets();

}  // namespace symtype::fuzz
