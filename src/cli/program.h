#pragma once

// What all our programs share.

#include <functional>
#include <string>
#include <string_view>

namespace symtype::cli {

enum ExitStatus : int { Success = 0, NegativeAnswer = 1, BadInput = 2 };

/// Runs a program's body. An exception becomes a message on standard error, and `failure_status`.
int run_program(std::string_view name, int failure_status, const std::function<int()>& body);

/// Text from an input file, made safe for a terminal: control characters are spelled as escapes.
std::string printable(std::string_view text);

}  // namespace symtype::cli
