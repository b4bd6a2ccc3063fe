#pragma once

// The programs that kbuild runs must parse their arguments as the originals do, which is getopt's way.

#include <functional>
#include <getopt.h>
#include <span>
#include <string>
#include <vector>

namespace symtype::cli {

struct Switch {
    const char* name;
    int argument;  ///< no_argument, required_argument or optional_argument.
    std::function<void(std::string_view)> apply;
    char letter = 0;
};

/// Applies the options until `is_done()`, and returns the other arguments.
/// The error for an unknown option ends in `advice`.
std::vector<std::string> parse_switches(std::span<char*> arguments, std::span<const Switch> switches,
                                        std::string_view advice, const std::function<bool()>& is_done);

/// The items between commas.
std::vector<std::string_view> split_list(std::string_view list);

}  // namespace symtype::cli
