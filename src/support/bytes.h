#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace symtype {

using Bytes = std::span<const uint8_t>;

enum class ByteOrder : uint8_t { Little, Big };

inline constexpr ByteOrder kHostOrder =
    std::endian::native == std::endian::little ? ByteOrder::Little : ByteOrder::Big;

/// Converts between the host's byte order and `order`, in either direction.
template <std::unsigned_integral T>
constexpr T reorder(T value, ByteOrder order) {
    if (order == kHostOrder) return value;
    if constexpr (sizeof(T) == 2) return __builtin_bswap16(value);
    if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
    if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
    return value;
}

template <std::unsigned_integral T>
T load(const uint8_t* at, ByteOrder order) {
    T value;
    std::memcpy(&value, at, sizeof value);
    return reorder(value, order);
}

template <std::unsigned_integral T>
void store(uint8_t* at, T value, ByteOrder order) {
    value = reorder(value, order);
    std::memcpy(at, &value, sizeof value);
}

/// Reads an integer of 0 to 8 bytes.
inline uint64_t load_sized(const uint8_t* at, size_t width, ByteOrder order) {
    if (width == 4) return load<uint32_t>(at, order);
    if (width == 8) return load<uint64_t>(at, order);
    uint64_t value = 0;
    for (size_t i = 0; i < width; ++i) value = value << 8 | at[order == ByteOrder::Big ? i : width - 1 - i];
    return value;
}

/// Writes the low 0 to 8 bytes of `value`.
inline void store_sized(uint8_t* at, size_t width, uint64_t value, ByteOrder order) {
    if (width == 4) return store(at, static_cast<uint32_t>(value), order);
    if (width == 8) return store(at, value, order);
    for (size_t i = 0; i < width; ++i, value >>= 8) {
        at[order == ByteOrder::Big ? width - 1 - i : i] = static_cast<uint8_t>(value);
    }
}

inline void append_sized(std::vector<uint8_t>& out, size_t width, uint64_t value, ByteOrder order) {
    out.resize(out.size() + width);
    store_sized(out.data() + out.size() - width, width, value, order);
}

inline std::string_view as_text(Bytes bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes as_bytes(std::string_view text) {
    return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

/// Loads bytes into the cache with all the misses overlapping, ahead of a reader that would wait out each
/// one. Prefetch instructions will not do: they are dropped on a page that is not mapped yet.
inline void warm_cache(Bytes bytes) {
    constexpr size_t kCacheLine = 64;
    const volatile uint8_t* data = bytes.data();
    for (size_t at = 0; at < bytes.size(); at += kCacheLine) static_cast<void>(data[at] + 0);
}

/// Whether [offset, offset + size) lies within `total` bytes. Safe against overflow.
constexpr bool fits(uint64_t offset, uint64_t size, uint64_t total) {
    return offset <= total && size <= total - offset;
}

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
    return alignment <= 1 ? value : (value + alignment - 1) / alignment * alignment;
}

/// Extends the sign of the low `bits` bits, 1 to 64.
constexpr int64_t sign_extend(uint64_t value, unsigned bits) {
    return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

}  // namespace symtype
