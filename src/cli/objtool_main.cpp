#include "cli/kbuild_commands.h"
#include "cli/program.h"

int main(int argc, char** argv) {
    using namespace symtype::cli;
    constexpr int kFailure = 255;  // as objtool's
    return run_program("symtype-objtool", kFailure, [&] { return run_objtool(argc, argv); });
}
