#include "cli/commands.h"

#include <array>

namespace symtype::cli {

std::span<const CommandEntry> all_commands() {
    static constexpr std::array kCommands = {
        CommandEntry{"encode", "Deduplicate the types of some files, and write BTF or CTF",
                     make_encode_command},
        CommandEntry{"dump", "Print types as a listing, a C header, JSON or a graph", make_dump_command},
        CommandEntry{"type", "Print the C declarations of functions and variables", make_type_command},
        CommandEntry{"layout", "Show a struct's members, holes and cache lines, or what is at an offset",
                     make_layout_command},
        CommandEntry{"find", "List what contains, points to, takes or returns a type", make_find_command},
        CommandEntry{"verify", "Check BTF by the kernel's rules, and against its base", make_verify_command},
        CommandEntry{"diff", "Show what changed between two kernels or libraries, by root cause",
                     make_diff_command},
        CommandEntry{"check", "Find faults in the symbols, stack use and CFI of code", make_check_command},
        CommandEntry{"unwind", "Compute unwind tables, and print or write them", make_unwind_command},
        CommandEntry{"import", "Check imports of unexported symbols, and bind a module's",
                     make_import_command},
    };
    return kCommands;
}

}  // namespace symtype::cli
