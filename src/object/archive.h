#pragma once

#include <vector>

#include "support/blob.h"

namespace symtype::object {

bool is_archive(const Blob& image);

/// The members of an `ar` archive (GNU, BSD or thin) in order, each named "ARCHIVE(MEMBER)".
/// The symbol index and the table of long names are left out.
std::vector<Blob> archive_members(const Blob& image);

}  // namespace symtype::object
