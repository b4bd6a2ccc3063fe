#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <vector>

namespace symtype {

/// A few string offsets, against which all the records of a table are tested. A miss takes one load, and no
/// branch that is hard to predict.
class OffsetSet {
public:
    /// Ascending.
    explicit OffsetSet(std::vector<uint32_t> offsets) : offsets_(std::move(offsets)) {
        for (const uint32_t offset : offsets_) may_have_[offset % kBits] = true;
    }

    [[nodiscard]] bool empty() const { return offsets_.empty(); }
    [[nodiscard]] bool contains(uint32_t offset) const {
        return may_have_[offset % kBits] && std::ranges::binary_search(offsets_, offset);
    }

private:
    static constexpr size_t kBits = 1 << 14;

    std::vector<uint32_t> offsets_;
    std::bitset<kBits> may_have_;
};

}  // namespace symtype
