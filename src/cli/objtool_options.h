#pragma once

#include "kernel/objtool/options.h"

namespace symtype::cli {

struct ObjtoolOptions {
    std::string answer;  ///< If there is one, printing it is all there is to do.
    std::string input;
    std::string output;  ///< Empty for the input itself.
    /// Its dialect may be null only with `dump`.
    objtool::Options analysis;
    bool dump = false;
    bool dry_run = false;
    bool warnings_are_errors = false;
    bool backup = false;
    bool section_addresses = false;
    bool statistics = false;
};

/// Reads the arguments, $OBJTOOL_ARGS and $OBJTOOL_VERBOSE, and finds the kernel by $srctree.
ObjtoolOptions parse_objtool_options(int argc, char** argv);

}  // namespace symtype::cli
