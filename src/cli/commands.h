#pragma once

#include "cli/command.h"

namespace symtype::cli {

/// In the order of --help.
std::span<const CommandEntry> all_commands();

std::unique_ptr<Command> make_encode_command();
std::unique_ptr<Command> make_dump_command();
std::unique_ptr<Command> make_type_command();
std::unique_ptr<Command> make_layout_command();
std::unique_ptr<Command> make_find_command();
std::unique_ptr<Command> make_verify_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_unwind_command();
std::unique_ptr<Command> make_import_command();

}  // namespace symtype::cli
