#pragma once

// XCOFF's own records, of either width. Only this folder uses them: see image.h.

#include <vector>

#include "support/blob.h"

namespace symtype::object::xcoff {

/// The low half of s_flags.
enum class SectionType : uint16_t {
    Dwarf = 0x10,
    Text = 0x20,
    Data = 0x40,
    Bss = 0x80,
    ThreadData = 0x400,
    ThreadBss = 0x800,
    Loader = 0x1000,
};

struct SectionHeader {
    std::string_view name;
    SectionType type{};
    uint16_t dwarf_subtype = 0;
    uint64_t address = 0;
    uint64_t size = 0;
    uint64_t offset = 0;

    [[nodiscard]] bool is_thread_local() const {
        return type == SectionType::ThreadData || type == SectionType::ThreadBss;
    }
    [[nodiscard]] bool is_zeroed() const {
        return type == SectionType::Bss || type == SectionType::ThreadBss;
    }
    [[nodiscard]] bool is_loaded() const {
        return type == SectionType::Text || type == SectionType::Data || is_zeroed() || is_thread_local();
    }
};

/// A storage-mapping class: what a csect, the unit that the linker moves, is for.
enum class Mapping : uint8_t {
    Code = 0,
    ReadOnly = 1,
    Unclassified = 4,
    ReadWrite = 5,
    Bss = 9,
    Descriptor = 10,
    FortranCommon = 11,
    TocAnchor = 15,
    TocData = 16,
    ThreadData = 20,
    ThreadBss = 21,
};

/// A source file, a csect, a label within a csect, or a reference to another file's symbol.
struct Entry {
    enum class Role : uint8_t { Reference, Csect, Label, SourceFile };
    static constexpr size_t kNone = SIZE_MAX;

    std::string_view name;
    Role role = Role::Reference;
    Mapping mapping = Mapping::Unclassified;
    uint64_t value = 0;
    uint64_t size = 0;       ///< Only a csect has one.
    uint32_t section = 0;    ///< Counts from 1. Zero for an absolute symbol, a reference or a source file.
    uint8_t binding = 0;     ///< STB_LOCAL and so on.
    uint8_t visibility = 0;  ///< STV_DEFAULT and so on.
    size_t csect = kNone;    ///< For a label in a section, the index of its csect among the entries.
};

/// Checks what it hands out: sections lie within the file, csects within sections, and labels within csects.
class File {
public:
    /// Of an XCOFF file's addresses, in bytes. Zero for any other file.
    static uint8_t word_size_of(const Blob& image);

    explicit File(Blob image);

    [[nodiscard]] const Blob& image() const { return image_; }
    [[nodiscard]] uint8_t word_size() const { return word_size_; }
    [[nodiscard]] bool is_shared() const;
    [[nodiscard]] bool is_linked() const;
    [[nodiscard]] std::span<const SectionHeader> sections() const { return sections_; }
    /// The first, or null.
    [[nodiscard]] const SectionHeader* find_section(SectionType type) const;
    [[nodiscard]] Blob contents(const SectionHeader& section) const;

    /// The symbol table, without what only debuggers read.
    [[nodiscard]] std::vector<Entry> symbols() const;
    /// What a linked file imports and exports, and its start. All are references or csects without a size.
    [[nodiscard]] std::vector<Entry> loader_symbols() const;

private:
    Blob image_;
    uint8_t word_size_;
    uint16_t flags_ = 0;
    bool has_visibility_ = false;
    uint64_t symbols_offset_ = 0;
    uint32_t symbol_count_ = 0;
    std::vector<SectionHeader> sections_;
};

}  // namespace symtype::object::xcoff
