#pragma once

// A name is stored once and read for each reference, so a long one expands a file as compression does.

#include "support/error.h"

namespace symtype {

inline constexpr size_t kLongName = 8192;

/// True if a string of the table is long, and perhaps if one is half as long. It reads few of the bytes.
bool may_have_long_name(std::string_view table);

class LongNameLimit {
public:
    /// `stored_size` is that of the references and the strings together.
    LongNameLimit(std::string place, uint64_t stored_size);

    /// Call for each reference. Throws once the long names among them pass the limit.
    void count(std::string_view name);

private:
    std::string place_;
    uint64_t limit_;
    uint64_t total_ = 0;
};

}  // namespace symtype
