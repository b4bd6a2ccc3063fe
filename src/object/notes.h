#pragma once

#include "object/elf_file.h"

namespace symtype::object {

/// Calls `visit` with the description of each note of this owner and type.
void for_each_note(const ElfFile& file, std::string_view owner, uint32_t type,
                   const std::function<void(const Blob&)>& visit);
/// The same in the bytes of one section or segment, with its alignment.
void for_each_note(const Blob& notes, ByteOrder order, uint64_t alignment, std::string_view owner,
                   uint32_t type, const std::function<void(const Blob&)>& visit);

}  // namespace symtype::object
