#pragma once

#include <string>
#include <vector>

#include "btf/simplify.h"
#include "dwarf/languages.h"
#include "kernel/pahole_policy.h"

namespace symtype::cli {

/// pahole's command line, as far as it concerns BTF.
struct PaholeOptions {
    /// If not empty, print it and do nothing else.
    std::string answer;

    std::vector<std::string> inputs;
    std::string detached_output;  ///< Empty to write into the input.
    std::string base;
    unsigned jobs = 1;

    btf::Features kinds{.floats = false};
    kernel::PaholeFeatures declarations;
    bool layout = false;
    bool distilled_base = false;

    std::vector<dwarf::Language> languages;
    bool exclude_languages = true;  ///< Otherwise `languages` are the only ones.
};

/// Throws on an option that is unknown or not supported.
PaholeOptions parse_pahole_options(int argc, char** argv);

}  // namespace symtype::cli
