#pragma once

#include "object/elf_file.h"

namespace symtype::object {

/// Applies a relocatable file's relocations to its data sections, debug sections above all, so that their
/// readers see what they would see in a linked file. Addresses are those of Section::address.
class DataRelocator {
public:
    /// The file must outlive the relocator.
    explicit DataRelocator(const ElfFile& file);

    /// The section's contents, relocated. Throws on a relocation type that is not known to suit data.
    [[nodiscard]] Blob contents(const Section& section) const;

private:
    void apply(const Section& table, const Section& section, std::span<uint8_t> bytes) const;

    const ElfFile* file_;
    std::vector<uint64_t> symbol_addresses_;
    /// Pairs of a section and a table that relocates it, sorted.
    std::vector<std::pair<uint32_t, uint32_t>> tables_;
};

}  // namespace symtype::object
