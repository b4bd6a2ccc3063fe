#pragma once

#include "open/typed_file.h"

namespace symtype {

/// Types that must be read and deduplicated before use: DWARF, or the BTF of several objects.
/// `files` has the image's DWARF, if it is an ELF file that has any. Nothing is read until it is asked for.
std::unique_ptr<TypeSource> open_loaded_source(Blob image, ObjectFiles files, const OpenOptions& options,
                                               std::string_view format);

}  // namespace symtype
