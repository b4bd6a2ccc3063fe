#pragma once

#include "object/elf_file.h"

namespace symtype::object {

/// What the file's compressed sections say that they expand to, in all.
uint64_t expanded_size(const ElfFile& file);

}  // namespace symtype::object
