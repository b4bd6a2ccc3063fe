#pragma once

#define XXH_INLINE_ALL
#include <cstdint>
#include <string_view>
#include <xxhash.h>

namespace symtype {

inline uint64_t hash_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

/// Folds two more words into a running hash, with one multiplication.
inline uint64_t hash_step(uint64_t hash, uint64_t first, uint64_t second) {
    return XXH3_mul128_fold64(first ^ XXH_PRIME64_1, second ^ hash ^ XXH_PRIME64_2);
}

struct TextHash {
    using is_avalanching = void;  // NOLINT(readability-identifier-naming): Boost's name
    size_t operator()(std::string_view text) const { return hash_text(text); }
};

}  // namespace symtype
