#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace symtype {

/// Like text.find(needle, from), but as fast where the needle's first byte is common. The needle is not
/// empty.
size_t find_bytes(std::string_view text, std::string_view needle, size_t from = 0);

/// Picks a few strings out of a large table, at a couple of nanoseconds for each of the others.
class StringFilter {
public:
    explicit StringFilter(size_t expected);

    void add(std::string_view text);

    /// Calls `visit` for each NUL-terminated string of `table` that was added, and for a few that were not.
    /// The table must be part of a Blob, whose slack is read.
    void scan(std::string_view table, const std::function<void(std::string_view)>& visit) const;

private:
    std::vector<uint64_t> bits_;
    unsigned shift_;  ///< From a key to its bit.
};

}  // namespace symtype
