#pragma once

#include "cli/command.h"

namespace symtype::cli {

std::unique_ptr<Command> make_encode_command();

}  // namespace symtype::cli
