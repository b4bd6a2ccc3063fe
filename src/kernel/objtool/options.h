#pragma once

#include "kernel/objtool/kernel_tree.h"

namespace symtype::objtool {

/// What to check and to write. docs/objtool.md says what each means.
struct Options {
    Kernel kernel;

    bool orc = false;
    bool stack = false;  ///< The walk alone, which the next three and `orc` imply.
    bool frame_pointers = false;
    bool user_access = false;
    bool noinstr = false;
    bool unret = false;
    bool retpoline = false;
    bool rethunk = false;
    bool straight_line = false;
    bool ibt = false;
    bool static_calls = false;
    bool mcount = false;
    bool blank_mcount = false;
    bool no_absolute = false;
    bool blank_jump_labels = false;
    bool blank_coverage = false;
    bool call_sites = false;
    bool cfi_sites = false;
    bool kcfi = false;
    unsigned prefix = 0;

    bool linked = false;
    bool module = false;
    bool allow_unreachable = false;

    [[nodiscard]] bool walks_everything() const { return stack || orc || frame_pointers || user_access; }
};

}  // namespace symtype::objtool
