#pragma once

#include <optional>

#include "dwarf/abbreviations.h"
#include "dwarf/languages.h"

namespace symtype::dwarf {

/// An entry that was read by its offset.
struct Entry {
    Abbreviation abbreviation;
    Die die;
    uint32_t offset;
};

/// What a skeleton unit says of the split unit that holds its entries.
struct SplitLink {
    std::string name;
    std::string folder;
    uint64_t id = 0;
    Bases bases;
};

/// Reads one unit's entries by offset, and turns their attributes into strings, addresses and bytes.
class UnitReader {
public:
    /// All arguments must outlive the reader. `supplement` may be null.
    UnitReader(const UnitHeader& header, const AbbreviationTable& abbreviations, const DebugFile* supplement);

    [[nodiscard]] const UnitHeader& header() const { return *header_; }
    [[nodiscard]] const AbbreviationTable& abbreviations() const { return *abbreviations_; }
    [[nodiscard]] Encoding encoding() const { return header_->encoding; }
    [[nodiscard]] const Bases& bases() const { return bases_; }
    /// The file that holds the unit's addresses: its own, or its skeleton's.
    [[nodiscard]] bool in_supplement() const { return header_->file == supplement_; }
    [[nodiscard]] const DebugFile& linked_file() const {
        return header_->skeleton_file != nullptr ? *header_->skeleton_file : *header_->file;
    }

    [[nodiscard]] Language language() const { return language_; }
    [[nodiscard]] int64_t default_lower_bound() const { return default_lower_bound_; }
    [[nodiscard]] std::string_view name() const { return name_; }
    [[nodiscard]] bool from_clang() const { return from_clang_; }
    /// For a skeleton unit, where its entries are.
    [[nodiscard]] const std::optional<SplitLink>& split_link() const { return split_link_; }
    /// Zero unless the root has DW_AT_GNU_dwo_id or the header an id.
    [[nodiscard]] uint64_t id() const { return id_; }

    /// The entry at this offset from the unit's start. It is valid until `buffer` is used again.
    Entry entry_at(uint64_t offset, DieBuffer& buffer) const;

    /// Empty if the field is absent.
    [[nodiscard]] std::string_view text(const Die& die, Field field) const { return text(die.value(field)); }
    [[nodiscard]] std::string_view text(Value value) const {
        if (value.value_class == ValueClass::InlineText) return as_text(bytes_of(value.number));
        return value.value_class == ValueClass::StrOffset ? strings_->string_at(value.number)
                                                          : indirect_text(value);
    }
    /// For text that will be wanted soon.
    void prefetch_text(Value value) const {
        __builtin_prefetch(strings_->data() + std::min<uint64_t>(value.number, strings_->size()));
    }
    /// Where in .debug_str the string with this index is.
    [[nodiscard]] uint64_t string_offset(uint64_t index) const {
        const uint8_t width = header_->encoding.offset_size;
        return Cursor(*string_offsets_, encoding().order, bases_.str_offsets + index * width).sized(width);
    }
    [[nodiscard]] std::optional<uint64_t> address(const Die& die, Field field) const;
    [[nodiscard]] uint64_t address_at_index(uint64_t index) const;
    /// A cursor over a field of ValueClass::Block.
    [[nodiscard]] Cursor block(const Die& die, Field field) const {
        return {*header_->section, encoding().order, bytes_of(die[field])};
    }

private:
    [[nodiscard]] Bytes bytes_of(uint64_t packed_extent) const {
        const auto extent = std::bit_cast<Extent>(packed_extent);
        return {header_->data() + extent.offset, extent.size};
    }
    [[nodiscard]] std::string_view indirect_text(Value value) const;
    void read_bases(const Die& root);

    const UnitHeader* header_;
    const AbbreviationTable* abbreviations_;
    const DebugFile* supplement_;
    const Blob* strings_;
    const Blob* string_offsets_;
    Bases bases_;
    Language language_ = Language::Unknown;
    int64_t default_lower_bound_ = 0;
    std::string_view name_;
    bool from_clang_ = false;
    uint64_t id_ = 0;
    std::optional<SplitLink> split_link_;
};

}  // namespace symtype::dwarf
