#pragma once

#include <cstdint>
#include <vector>

namespace symtype {

inline void append_uleb(std::vector<uint8_t>& out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) out.push_back(static_cast<uint8_t>(value | 0x80));
    out.push_back(static_cast<uint8_t>(value));
}

inline void append_sleb(std::vector<uint8_t>& out, int64_t value) {
    for (; value < -0x40 || value >= 0x40; value >>= 7) out.push_back(static_cast<uint8_t>(value | 0x80));
    out.push_back(static_cast<uint8_t>(value & 0x7f));
}

}  // namespace symtype
