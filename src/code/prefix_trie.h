#pragma once

#include <vector>

#include "support/bytes.h"

namespace symtype::code {

/// Maps strings of bytes, of which none is the start of another, to small numbers. It takes a load for each
/// byte, and similar keys share their cache lines, which those of a hash table would not.
class PrefixTrie {
public:
    static constexpr uint16_t kMaxValue = 0x7fff;

    PrefixTrie() { clear(); }

    /// The value of the key that the bytes start with, or zero. They must be as long as the longest key.
    [[nodiscard]] uint16_t find(const uint8_t* bytes) const {
        uint16_t entry = entries_[*bytes];
        while (entry > kMaxValue) entry = entries_[start_of(entry) + *++bytes];
        return entry;
    }

    [[nodiscard]] bool has_room_for(Bytes key) const {
        return entries_.size() + key.size() * kFanOut <= kMaxEntries;
    }
    void add(Bytes key, uint16_t value) {
        size_t at = key[0];
        for (const uint8_t byte : key.subspan(1)) {
            if (entries_[at] <= kMaxValue) {
                entries_[at] = static_cast<uint16_t>(kMaxValue + entries_.size() / kFanOut);
                entries_.resize(entries_.size() + kFanOut);
            }
            at = start_of(entries_[at]) + byte;
        }
        entries_[at] = value;
    }
    void clear() { entries_.assign(kFanOut, 0); }

private:
    static constexpr size_t kFanOut = 256;
    /// 4 MiB. Vector code would fill any amount with keys that never come again.
    static constexpr size_t kMaxEntries = 8192 * kFanOut;

    /// An entry above kMaxValue leads to another node.
    static size_t start_of(uint16_t entry) { return (size_t{entry} - kMaxValue) * kFanOut; }

    std::vector<uint16_t> entries_;
};

}  // namespace symtype::code
