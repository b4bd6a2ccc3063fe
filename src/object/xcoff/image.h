#pragma once

// An XCOFF file is presented as an ELF image in memory, so that there is one object model.
//
// The image holds the file's bytes, and ELF's tables for them. It has no relocations: in an XCOFF object the
// sections already have distinct addresses, and each relocated word already holds its value for those.

#include "object/elf_file.h"

namespace symtype::object {

/// The ELF image of an XCOFF file. Any other file is returned as it is.
Blob present_xcoff(const Blob& file);

/// Whether it is such an image.
inline bool is_xcoff(const ElfFile& file) {
    return file.image().data()[EI_OSABI] == ELFOSABI_AIX &&
           (file.machine() == EM_PPC || file.machine() == EM_PPC64);
}

/// For all that writes a file or decodes its code. Throws if the bytes are XCOFF, or its image.
void refuse_xcoff(const Blob& file);

/// What the XCOFF file calls a section of its image.
std::string_view xcoff_section_name(std::string_view name);

/// What may explain that an XCOFF file has no DWARF. Empty if nothing does.
std::string why_xcoff_lacks_dwarf(const ElfFile& file);

}  // namespace symtype::object
