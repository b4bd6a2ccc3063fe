#include "cli/commands.h"
#include "cli/program.h"

int main(int argc, char** argv) {
    using namespace symtype::cli;
    return run_program("symtype", BadInput, [&] { return dispatch(all_commands(), argc, argv); });
}
