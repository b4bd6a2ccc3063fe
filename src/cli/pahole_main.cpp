#include "cli/kbuild_commands.h"
#include "cli/program.h"

int main(int argc, char** argv) {
    using namespace symtype::cli;
    return run_program("symtype-pahole", BadInput, [&] { return run_pahole(argc, argv); });
}
