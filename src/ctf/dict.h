#pragma once

#include "ctf/format.h"
#include "support/blob.h"

namespace symtype::ctf {

/// 32-bit words of either byte order, at any alignment.
class Words {
public:
    Words(Bytes bytes, ByteOrder order) : bytes_(bytes), order_(order) {}

    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(bytes_.size() / 4); }
    [[nodiscard]] bool empty() const { return bytes_.empty(); }
    uint32_t operator[](size_t index) const { return load<uint32_t>(bytes_.data() + index * 4, order_); }

private:
    Bytes bytes_;
    ByteOrder order_;
};

/// A type's record, whose extent has been checked.
class Record {
public:
    Record(const uint8_t* at, ByteOrder order) : at_(at), order_(order) {}

    [[nodiscard]] uint32_t name() const { return word(0); }
    [[nodiscard]] RecordKind kind() const { return RecordKind{static_cast<uint8_t>(word(1) >> 26)}; }
    /// Whether libctf finds it by name.
    [[nodiscard]] bool root() const { return (word(1) >> 25 & 1) != 0; }
    [[nodiscard]] uint32_t vlen() const { return word(1) & kMaxVlen; }
    [[nodiscard]] uint32_t target() const { return word(2); }
    [[nodiscard]] uint64_t size() const { return is_long() ? uint64_t{word(3)} << 32 | word(4) : word(2); }

    /// A word of what follows the fixed part.
    [[nodiscard]] uint32_t tail(size_t index) const { return word(head_words() + index); }
    /// A slice's second word is two halves, each in the dict's byte order.
    [[nodiscard]] uint16_t slice_offset() const { return load<uint16_t>(at_ + head_words() * 4 + 4, order_); }
    [[nodiscard]] uint16_t slice_width() const { return load<uint16_t>(at_ + head_words() * 4 + 6, order_); }

    struct Field {
        uint32_t name;
        uint32_t type;
        uint64_t bit_offset;
    };
    [[nodiscard]] Field field(size_t index) const {
        if (size() < kLongStructSize) return {tail(index * 3), tail(index * 3 + 2), tail(index * 3 + 1)};
        return {tail(index * 4), tail(index * 4 + 2),
                uint64_t{tail(index * 4 + 1)} << 32 | tail(index * 4 + 3)};
    }

    [[nodiscard]] size_t head_words() const { return is_long() ? 5 : 3; }
    /// Looked up, because a branch on the kind would be mispredicted at every other record.
    [[nodiscard]] size_t tail_words() const {
        const TailSize tail = kTailSizes[word(1) >> 26];
        if (word(2) >= kLongStructSize && tail.each == 3 && size() >= kLongStructSize) [[unlikely]]
            return size_t{vlen()} * 4;
        return tail.fixed + size_t{vlen()} * tail.each + (vlen() & tail.padding);
    }

private:
    struct TailSize {
        uint8_t fixed = 0;
        uint8_t each = 0;     ///< For each member, parameter or enumerator.
        uint8_t padding = 0;  ///< For an odd number of them.
    };
    static const std::array<TailSize, 64> kTailSizes;

    [[nodiscard]] uint32_t word(size_t index) const { return load<uint32_t>(at_ + index * 4, order_); }
    [[nodiscard]] bool is_long() const { return word(2) == kLongSize; }

    const uint8_t* at_;
    ByteOrder order_;
};

/// One dict as it was stored, inflated if need be. Immutable. Its sections lie within it; nothing in them
/// is checked before it is used.
class Dict {
public:
    static bool recognises(const Blob& blob) {
        return blob.starts_with("\xf2\xdf") || blob.starts_with("\xdf\xf2");
    }

    /// Of the dict at this offset, from its header alone.
    static bool is_child_without_symbols(const Blob& blob, uint64_t offset);
    /// Likewise. Zero unless a compressed dict is there.
    static uint64_t stated_expansion(const Blob& blob, uint64_t offset);

    /// Bytes after the dict's own end are left alone. The string tables are those of its ELF file, if any.
    Dict(const Blob& blob, const Blob& dynamic_strings, const Blob& static_strings);

    [[nodiscard]] const Origin& origin() const { return body_.origin(); }
    [[nodiscard]] ByteOrder order() const { return order_; }
    [[nodiscard]] uint8_t flags() const { return flags_; }
    [[nodiscard]] bool has(uint8_t flag) const { return (flags_ & flag) != 0; }
    /// How many of the blob's bytes are this dict.
    [[nodiscard]] uint64_t stored_size() const { return stored_size_; }
    [[nodiscard]] uint64_t expanded_size() const { return body_.size(); }

    [[nodiscard]] bool is_child() const { return parent_name_ != 0; }
    [[nodiscard]] std::string_view parent_name() const { return string(parent_name_); }
    /// Empty if it has none, or one that is out of range: nothing depends on it.
    [[nodiscard]] std::string_view unit_name() const;

    [[nodiscard]] Bytes bytes(Part part) const {
        const auto index = static_cast<size_t>(part);
        return body_.bytes().subspan(offsets_[index], offsets_[index + 1] - offsets_[index]);
    }
    [[nodiscard]] Words words(Part part) const { return {bytes(part), order_}; }

    /// From the dict's table or the ELF file's. Throws if there is no such string.
    [[nodiscard]] std::string_view string(uint32_t reference) const;

    /// Calls `visit(offset, record)` for each type. Throws if the records do not fill their section.
    void for_each_record(auto visit) const {
        const Bytes types = bytes(Part::Types);
        const ByteOrder order = order_;
        uint32_t id = 1;
        for (size_t offset = 0; offset < types.size(); ++id) {
            // The slack of a blob covers the fixed part of a record that is cut short.
            const Record record(types.data() + offset, order);
            const size_t end = offset + (record.head_words() + record.tail_words()) * 4;
            if (end > types.size() || record.kind() > RecordKind::Slice)
                refuse_record(record, id, end > types.size());
            visit(static_cast<uint32_t>(std::exchange(offset, end)), record);
        }
    }
    /// At an offset that for_each_record() gave.
    [[nodiscard]] Record record_at(uint32_t offset) const {
        return {bytes(Part::Types).data() + offset, order_};
    }

private:
    [[noreturn]] void refuse_record(Record record, uint32_t id, bool is_cut_short) const;
    void check_tables() const;

    Blob body_;
    std::string_view strings_;
    std::string_view external_strings_;  ///< Its Archive keeps them mapped.
    std::array<uint64_t, kPartCount + 1> offsets_{};
    uint64_t stored_size_ = 0;
    uint32_t parent_name_ = 0;
    uint32_t unit_name_ = 0;
    ByteOrder order_;
    uint8_t flags_ = 0;
};

}  // namespace symtype::ctf
