#pragma once

#include <vector>

#include "object/elf_records.h"
#include "support/blob.h"

namespace symtype::object {

/// An ELF file of either class and byte order. Immutable, so any number of threads may read it.
class ElfFile {
public:
    static bool recognises(const Blob& image) { return image.starts_with(ELFMAG); }

    explicit ElfFile(Blob image);

    [[nodiscard]] const Blob& image() const { return image_; }
    [[nodiscard]] const std::string& name() const { return image_.origin().file; }
    [[nodiscard]] Encoding encoding() const { return encoding_; }
    [[nodiscard]] ByteOrder order() const { return encoding_.order; }
    [[nodiscard]] const FileHeader& header() const { return header_; }
    [[nodiscard]] uint16_t machine() const { return header_.machine; }
    [[nodiscard]] bool relocatable() const { return header_.type == ET_REL; }

    /// All sections by index, the null section included.
    [[nodiscard]] std::span<const Section> sections() const { return sections_; }
    /// Throws if the index is out of range.
    [[nodiscard]] const Section& section(uint64_t index) const;
    /// The first section of this name or type, or null.
    [[nodiscard]] const Section* find_section(std::string_view name) const;
    [[nodiscard]] const Section* find_section_of_type(uint32_t type) const;
    [[nodiscard]] uint32_t names_section() const { return names_section_; }
    [[nodiscard]] std::vector<Segment> segments() const;

    /// The section's bytes, decompressed if need be. Empty for SHT_NOBITS.
    [[nodiscard]] Blob contents(const Section& section) const;
    /// The description of the first note of this owner and type, or nothing.
    [[nodiscard]] Blob find_note(std::string_view owner, uint32_t type) const;
    [[nodiscard]] Blob build_id() const { return find_note("GNU", NT_GNU_BUILD_ID); }

private:
    void read_sections();
    void assign_addresses();

    Blob image_;
    Encoding encoding_;
    FileHeader header_;
    std::vector<Section> sections_;
    uint32_t names_section_ = 0;
    Blob section_names_;
};

}  // namespace symtype::object
