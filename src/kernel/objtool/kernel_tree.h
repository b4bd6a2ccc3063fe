#pragma once

#include "kernel/objtool/dialect.h"
#include "object/elf_file.h"

namespace symtype::objtool {

/// The kernel that an object is for.
struct Kernel {
    const Dialect* dialect = nullptr;
    /// The tree's own list, to which stable releases and distributions add.
    std::string more_noreturn;
};

/// Reads a source tree, a package of its headers, or the tree of a build folder. Throws unless its ORC, its
/// annotations and its options are all those of one dialect: they changed in different releases, and
/// distributions backport.
Kernel detect_kernel(const std::string& folder);

/// What a file itself shows of its dialect, or null.
const Dialect* dialect_shown_by(const object::ElfFile& elf);
/// Whether a file is x86-64 code for a kernel, by the sections and thunks that only those have.
bool is_kernel_code(const object::ElfFile& elf);
/// The kernel that reads such a file best. That is enough to check it, but not to write its tables.
Kernel guess_kernel(const object::ElfFile& elf);
/// Throws if the file shows another dialect than this.
void refuse_other_dialect(const object::ElfFile& elf, const Dialect& dialect);

}  // namespace symtype::objtool
