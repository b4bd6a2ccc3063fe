#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace symtype {

/// Says cheaply that most keys are not in a small set. It never misses one that is.
class BloomFilter {
public:
    explicit BloomFilter(size_t expected)
        : words_(std::bit_ceil(std::max<size_t>(expected / 4, 64))),
          shift_(64 - static_cast<unsigned>(std::countr_zero(words_.size()))) {}

    void add(uint64_t key) { words_[spread(key) >> shift_] |= bits(spread(key)); }
    [[nodiscard]] bool may_have(uint64_t key) const {
        const uint64_t hash = spread(key);
        return (~words_[hash >> shift_] & bits(hash)) == 0;
    }

private:
    static uint64_t spread(uint64_t key) { return key * 0x9e3779b97f4a7c15; }
    static uint64_t bits(uint64_t hash) {
        return uint64_t{1} << (hash >> 30 & 63) | uint64_t{1} << (hash >> 36 & 63);
    }

    std::vector<uint64_t> words_;
    unsigned shift_;
};

}  // namespace symtype
