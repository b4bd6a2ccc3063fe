#include "support/string_scan.h"

#include <algorithm>
#include <array>

#include "support/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace symtype {
namespace {

constexpr size_t kStride = 64;
/// Few strides have more strings than this.
constexpr size_t kUnrolled = 5;

/// Bit i is set if byte i of the next 64 is zero.
uint64_t find_zeros(const char* at) {
    uint64_t zeros = 0;
#ifdef __SSE2__
    for (size_t i = 0; i < kStride; i += 16) {
        const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at + i));
        zeros |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()))) << i;
    }
#else
    for (size_t i = 0; i < kStride; ++i) zeros |= uint64_t{at[i] == 0} << i;
#endif
    return zeros;
}

/// Mixes the length with the last eight bytes. Eight bytes before `end` must be readable.
uint64_t key_of(const char* end, size_t length) {
    static constexpr auto kLastBytes = [] {
        std::array<uint64_t, 9> masks{};
        for (size_t i = 1; i < masks.size(); ++i) masks[i] = ~uint64_t{0} << (64 - 8 * i);
        return masks;
    }();
    const uint64_t word = load<uint64_t>(reinterpret_cast<const uint8_t*>(end) - 8, ByteOrder::Little) &
                          kLastBytes[std::min<size_t>(length, 8)];
    return (word + (word >> 32) + length) * 0x9e3779b97f4a7c15;
}

}  // namespace

size_t find_bytes(std::string_view text, std::string_view needle, size_t from) {
#ifdef __SSE2__
    // Three of the needle's bytes are tried at 16 places at once, which leaves few to compare in full.
    const size_t middle = needle.size() / 3;
    const size_t last = needle.size() - 1;
    const auto equal_at = [&](size_t index, __m128i letter) {
        return _mm_cmpeq_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + from + index)),
                              letter);
    };
    const __m128i first_letter = _mm_set1_epi8(needle.front());
    const __m128i middle_letter = _mm_set1_epi8(needle[middle]);
    const __m128i last_letter = _mm_set1_epi8(needle.back());
    for (; from + last + 16 <= text.size(); from += 16) {
        const __m128i all =
            _mm_and_si128(_mm_and_si128(equal_at(0, first_letter), equal_at(middle, middle_letter)),
                          equal_at(last, last_letter));
        for (auto hits = static_cast<unsigned>(_mm_movemask_epi8(all)); hits != 0; hits &= hits - 1) {
            const size_t at = from + static_cast<size_t>(std::countr_zero(hits));
            if (text.substr(at, needle.size()) == needle) return at;
        }
    }
#endif
    return text.find(needle, from);
}

StringFilter::StringFilter(size_t expected)
    : bits_(std::bit_ceil(std::max<size_t>(expected / 2, 64))),
      shift_(58 - static_cast<unsigned>(std::countr_zero(bits_.size()))) {}

void StringFilter::add(std::string_view text) {
    std::array<char, 8> last{};
    const size_t count = std::min(text.size(), last.size());
    text.copy(last.end() - count, count, text.size() - count);
    const uint64_t bit = key_of(last.end(), text.size()) >> shift_;
    bits_[bit / 64] |= uint64_t{1} << bit % 64;
}

void StringFilter::scan(std::string_view table, const std::function<void(std::string_view)>& visit) const {
    // Three tight loops over a batch, none of which branches on the data for each string.
    constexpr size_t kBatch = 4096;
    std::array<uint32_t, kBatch + kStride> ends;  // NOLINT(*-member-init): written before it is read
    std::array<uint8_t, kBatch + 1> hits;         // NOLINT(*-member-init)
    const uint64_t* const bits = bits_.data();
    const unsigned shift = shift_;
    uint32_t next_start = 0;
    for (size_t batch = 0; batch < table.size(); batch += kBatch) {
        constexpr size_t kAhead = 4 * kBatch;
        if (batch % kAhead == 0) warm_cache(as_bytes(table.substr(batch, kAhead)));
        ends[0] = next_start - 1;
        size_t count = 0;
        for (size_t at = batch; at < std::min(batch + kBatch, table.size()); at += kStride) {
            uint64_t zeros = find_zeros(table.data() + at);
            if (table.size() - at < kStride) zeros &= (uint64_t{1} << (table.size() - at)) - 1;
            const auto found = static_cast<size_t>(std::popcount(zeros));
            for (uint32_t* out = &ends[count + 1]; zeros != 0; out += kUnrolled) {
#pragma GCC unroll 5
                for (size_t i = 0; i < kUnrolled; ++i, zeros &= zeros - 1) {
                    out[i] = static_cast<uint32_t>(at) +
                             static_cast<uint32_t>(std::countr_zero(zeros | uint64_t{1} << 63));
                }
            }
            count += found;
        }
        const auto string = [&](size_t i) {
            const uint32_t start = ends[i] + 1;
            return std::string_view(table.data() + start, ends[i + 1] - start);
        };
        size_t next = 0;
        for (; next < count && ends[next + 1] < 8; ++next) hits[next] = 1;  // too near the start for a key
        for (; next < count; ++next) {
            const uint64_t bit =
                key_of(table.data() + ends[next + 1], ends[next + 1] - ends[next] - 1) >> shift;
            hits[next] = static_cast<uint8_t>(bits[bit / 64] >> bit % 64 & 1);
        }
        const uint8_t* const end = hits.data() + count;
        for (const uint8_t* hit = hits.data();
             (hit = static_cast<const uint8_t*>(std::memchr(hit, 1, static_cast<size_t>(end - hit)))) !=
             nullptr;
             ++hit) {
            visit(string(static_cast<size_t>(hit - hits.data())));
        }
        next_start = ends[count] + 1;
    }
}

}  // namespace symtype
