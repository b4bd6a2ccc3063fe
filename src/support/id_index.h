#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace symtype {

/// A hash index over things that live elsewhere and have nonzero ids.
///
/// It keeps each id with its hash, so that growing never touches the things themselves: they are of variable
/// size, and rehashing them is what makes a general-purpose set slow at interning.
class IdIndex {
public:
    explicit IdIndex(size_t expected = 0) { reserve(expected); }

    [[gnu::noinline]] void reserve(size_t count) {
        const size_t needed = std::bit_ceil(std::max<size_t>(count + count / 2 + 1, 64));
        if (needed <= slots_.size()) return;
        for (const Slot slot : std::exchange(slots_, std::vector<Slot>(needed))) {
            if (slot.id != 0) slots_[probe(slot.hash, [](uint32_t) { return false; })] = slot;
        }
    }

    /// The id for which `matches(id)` holds, or 0.
    template <typename Matches>
    [[nodiscard]] uint32_t find(uint64_t hash, Matches matches) const {
        return slots_[probe(static_cast<uint32_t>(hash), matches)].id;
    }

    /// The id for which `matches(id)` holds, or else the one that `add()` returns.
    template <typename Matches, typename Add>
    uint32_t intern(uint64_t hash, Matches matches, Add add) {
        Slot& slot = slots_[probe(static_cast<uint32_t>(hash), matches)];
        if (slot.id != 0) [[likely]]
            return slot.id;
        const uint32_t id = add();
        slot = {static_cast<uint32_t>(hash), id};
        if (++count_ * 3 > slots_.size() * 2) reserve(count_);
        return id;
    }

private:
    struct Slot {
        uint32_t hash = 0;
        uint32_t id = 0;
    };

    template <typename Matches>
    [[nodiscard]] size_t probe(uint32_t hash, Matches matches) const {
        const size_t mask = slots_.size() - 1;
        for (size_t at = hash & mask;; at = (at + 1) & mask) {
            const Slot slot = slots_[at];
            if (slot.id == 0 || (slot.hash == hash && matches(slot.id))) return at;
        }
    }

    std::vector<Slot> slots_;
    size_t count_ = 0;
};

}  // namespace symtype
