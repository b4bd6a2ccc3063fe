#pragma once

// Split BTF does not name its base. But its ids and string offsets only make sense on the right one: on
// another, names start in the middle of strings, and members have types that no member can have.

#include <optional>

#include "btf/file.h"

namespace symtype::btf {

/// The first sign that split BTF was not made for the base that it was opened on, if there is any.
std::optional<std::string> find_base_mismatch(const File& split);

}  // namespace symtype::btf
