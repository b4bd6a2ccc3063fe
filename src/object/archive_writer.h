#pragma once

#include <optional>
#include <vector>

#include "support/blob.h"

namespace symtype::object {

struct ArchiveMember {
    Blob old;  ///< As archive_members() gave it.
    std::optional<std::vector<uint8_t>> replacement;
};

/// A copy of a GNU archive with some members replaced by ones that define the same symbols.
/// Names, dates and the symbol index stay. `members` are all of them, in order.
std::vector<uint8_t> rewrite_archive(const Blob& archive, std::span<const ArchiveMember> members);

}  // namespace symtype::object
