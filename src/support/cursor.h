#pragma once

#include "support/blob.h"

namespace symtype {

/// Reads a blob from front to back. Every read is checked, and a failure says where it happened.
class Cursor {
public:
    /// The blob must outlive the cursor.
    Cursor(const Blob& blob, ByteOrder order, uint64_t offset = 0)
        : blob_(&blob), at_(blob.data()), end_(blob.data() + blob.size()), order_(order) {
        if (offset > blob.size()) [[unlikely]] {
            fail_at(blob, offset, "offset is past the end, at {:#x}", blob.size());
        }
        at_ += offset;
    }

    /// Confined to `part`, which must lie within the blob.
    Cursor(const Blob& blob, ByteOrder order, Bytes part)
        : blob_(&blob), at_(part.data()), end_(part.data() + part.size()), order_(order) {}

    [[nodiscard]] uint64_t offset() const { return static_cast<uint64_t>(at_ - blob_->data()); }
    [[nodiscard]] size_t remaining() const { return static_cast<size_t>(end_ - at_); }
    [[nodiscard]] bool done() const { return at_ == end_; }
    [[nodiscard]] const uint8_t* position() const { return at_; }
    [[nodiscard]] ByteOrder order() const { return order_; }

    Bytes take(uint64_t size) {
        if (size > remaining()) [[unlikely]]
            fail_truncated();
        const Bytes bytes(at_, size);
        at_ += size;
        return bytes;
    }
    void skip(uint64_t size) { take(size); }
    /// Steps over `size` bytes, and returns a cursor that is confined to them.
    Cursor split(uint64_t size) {
        Cursor part = *this;
        skip(size);
        part.end_ = at_;
        return part;
    }

    uint8_t u8() { return take(1)[0]; }
    uint16_t u16() { return load<uint16_t>(take(2).data(), order_); }
    uint32_t u32() { return load<uint32_t>(take(4).data(), order_); }
    uint64_t u64() { return load<uint64_t>(take(8).data(), order_); }
    /// An integer of 1 to 8 bytes. A blob's slack makes it safe to load a whole word.
    uint64_t sized(size_t width) {
        const uint64_t word = load<uint64_t>(take(width).data(), order_);
        const size_t unused = 64 - 8 * width;
        return (order_ == ByteOrder::Big ? word : word << unused) >> unused;
    }

    /// Unsigned LEB128. Bits past the 64th are dropped.
    uint64_t uleb() {
        const uint8_t first = u8();
        if (first < 0x80) [[likely]]
            return first;
        unsigned bits = 0;
        return long_leb(first, bits);
    }
    int64_t sleb() {
        unsigned bits = 0;
        const uint64_t value = long_leb(u8(), bits);
        return sign_extend(value, bits);
    }

    std::string_view c_string() {
        // Most are so short that a call would take longer than the search.
        const uint64_t word = load<uint64_t>(at_, ByteOrder::Little);
        const uint64_t zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080;
        const size_t length =
            zeros != 0 ? static_cast<size_t>(std::countr_zero(zeros)) / 8 : as_text({at_, end_}).find('\0');
        if (length == std::string_view::npos) [[unlikely]]
            fail_truncated();
        return as_text(take(length + 1).first(length));
    }

    template <typename... Args>
    [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... arguments) const {
        fail_at(*blob_, offset(), cause, std::forward<Args>(arguments)...);
    }

private:
    // Static, so that a cursor's address never escapes and it can live in registers.
    template <typename... Args>
    [[noreturn, gnu::cold, gnu::noinline]] static void fail_at(const Blob& blob, uint64_t offset,
                                                               fmt::format_string<Args...> cause,
                                                               Args&&... arguments) {
        symtype::fail(blob.origin().describe(offset), cause, std::forward<Args>(arguments)...);
    }
    [[noreturn]] void fail_truncated() const { fail("truncated or corrupt: the data ends too early"); }

    uint64_t long_leb(uint8_t byte, unsigned& bits) {
        uint64_t value = byte & 0x7fU;
        for (bits = 7; byte >= 0x80; bits = bits < 57 ? bits + 7 : 64) {
            byte = u8();
            if (bits < 64) value |= uint64_t{byte & 0x7fU} << bits;
        }
        return value;
    }

    const Blob* blob_;
    const uint8_t* at_;
    const uint8_t* end_;
    ByteOrder order_;
};

}  // namespace symtype
