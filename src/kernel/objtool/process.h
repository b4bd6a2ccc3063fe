#pragma once

#include "check/finding.h"
#include "kernel/objtool/options.h"
#include "object/elf_editor.h"

namespace symtype::objtool {

struct Result {
    std::vector<check::Finding> findings;
    uint64_t functions = 0;
    uint64_t walked =
        0;  ///< Of the functions, those with no instruction left out but padding. Only without an editor.
    uint64_t instructions = 0;
};

/// Checks an x86-64 kernel object and, given its editor, adds the tables. Throws if they cannot be made.
Result process(const object::ElfFile& elf, const Options& options, object::ElfEditor* editor = nullptr);

}  // namespace symtype::objtool
