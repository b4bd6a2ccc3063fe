#pragma once

// What all our programs share.

#include <functional>
#include <string>
#include <string_view>

#include "support/printable.h"

namespace symtype::cli {

enum ExitStatus : int { Success = 0, NegativeAnswer = 1, BadInput = 2 };

/// Runs a program's body. An exception becomes a message on standard error, and `failure_status`.
int run_program(std::string_view name, int failure_status, const std::function<int()>& body);

using symtype::printable;

}  // namespace symtype::cli
