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

/// For work that allocates many small blocks, where threads would wait for the one heap that programs start
/// with. It must come before any thread is started.
void use_a_heap_for_each_thread(unsigned threads);

using symtype::printable;

}  // namespace symtype::cli
