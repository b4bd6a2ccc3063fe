#pragma once

#include <cstdint>

#include "targets.h"

namespace symtype::fuzz {

/// Changes the first `size` bytes of `room`, and returns their new number.
///
/// Plain mutations shift what follows them, and so break each offset of a binary format. Most of these stay
/// in one section, and many write what could be an id or an offset.
size_t mutate(const Target& target, std::span<uint8_t> room, size_t size, unsigned seed);

}  // namespace symtype::fuzz
