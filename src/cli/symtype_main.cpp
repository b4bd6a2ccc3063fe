#include <array>

#include "cli/commands.h"
#include "cli/program.h"

int main(int argc, char** argv) {
    using namespace symtype::cli;
    static constexpr std::array kCommands = {
        CommandEntry{"encode", "Deduplicate the DWARF or BTF of some files, and write BTF",
                     make_encode_command},
    };
    return run_program("symtype", BadInput, [&] { return dispatch(kCommands, argc, argv); });
}
