#include "support/string_scan.h"

#include <array>

#include "support/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace symtype {
namespace {

constexpr size_t kStride = 64;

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

/// Mixes the length with the first and the last eight bytes. Eight bytes must be readable.
uint64_t key_of(const char* text, size_t length) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text);
    const size_t head = std::min<size_t>(length, 8);
    const auto unused = static_cast<unsigned>(64 - 8 * head) & 63;
    const uint64_t first = load<uint64_t>(bytes, ByteOrder::Little) << unused;
    const uint64_t last = load<uint64_t>(bytes + length - head, ByteOrder::Little) << unused;
    const uint64_t mixed = std::rotl(first, 29) + last + length;
    return mixed ^ mixed >> 32;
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

void StringFilter::add(std::string_view text) {
    std::array<char, 8> padded{};
    if (text.size() < padded.size()) text.copy(padded.data(), text.size());
    filter_.add(key_of(text.size() < padded.size() ? padded.data() : text.data(), text.size()));
}

void StringFilter::scan(std::string_view table, const std::function<void(std::string_view)>& visit) const {
    // Three tight loops over a batch, none of which branches on the data for each string.
    constexpr size_t kBatch = 4096;
    std::array<uint32_t, kBatch + kStride> ends;  // NOLINT(*-member-init): written before it is read
    std::array<uint8_t, kBatch + 1> hits;         // NOLINT(*-member-init)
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
            for (size_t done = 0; done < found; done += 8) {
#pragma GCC unroll 8
                for (size_t i = 1; i <= 8; ++i, zeros &= zeros - 1) {
                    ends[count + done + i] =
                        static_cast<uint32_t>(at) + static_cast<uint32_t>(std::countr_zero(zeros));
                }
            }
            count += found;
        }
        const auto string = [&](size_t i) {
            const uint32_t start = ends[i] + 1;
            return std::string_view(table.data() + start, ends[i + 1] - start);
        };
        for (size_t i = 0; i < count; ++i)
            hits[i] = filter_.may_have(key_of(string(i).data(), string(i).size())) ? 1 : 0;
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
