#pragma once

#include <vector>

#include "support/blob.h"

namespace symtype::object {

bool is_archive(const Blob& image);

/// AIX's format.
bool is_big_archive(const Blob& image);

/// The members of an `ar` archive (GNU, BSD, thin or big) in order, each named "ARCHIVE(MEMBER)".
/// The symbol index and the table of long names are left out.
///
/// An XCOFF member comes as its ELF image. AIX keeps a 32-bit and a 64-bit library in one archive: then only
/// the members of `word_size` count. By default that is 8 or, as for AIX's tools, 4 if $OBJECT_MODE is 32.
std::vector<Blob> archive_members(const Blob& image, uint8_t word_size = 0);

}  // namespace symtype::object
