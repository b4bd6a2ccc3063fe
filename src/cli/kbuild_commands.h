#pragma once

namespace symtype::cli {

// The bodies of symtype-pahole and symtype-objtool. They return the exit status.
int run_pahole(int argc, char** argv);
int run_objtool(int argc, char** argv);

}  // namespace symtype::cli
