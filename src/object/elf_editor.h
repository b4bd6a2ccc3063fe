#pragma once

#include <map>
#include <string>

#include "object/elf_file.h"

namespace symtype::object {

/// Collects changes to an ELF file's sections, and writes the changed file all at once.
///
/// Sections keep their indices, and untouched ones their file offsets, so nothing that refers to them needs
/// to change. New contents go to the end of the file: what a linked file loads stays exactly as it was.
class ElfEditor {
public:
    /// The file must outlive the editor.
    explicit ElfEditor(const ElfFile& file);

    [[nodiscard]] const ElfFile& file() const { return *file_; }

    /// Adds an empty section with the type, flags, links and alignment of `header`, and returns its index.
    uint32_t add_section(std::string_view name, Section header);
    /// Replaces a section's contents. In a linked file the section is no longer loaded afterwards.
    void set_contents(uint32_t index, std::vector<uint8_t> contents);
    /// Makes `contents` the plain data of the named section, which is added if need be.
    /// Relocations against the old contents are dropped.
    void put_data_section(std::string_view name, std::vector<uint8_t> contents, uint64_t alignment);
    void set_info(uint32_t index, uint32_t info) { sections_.at(index).info = info; }
    /// Makes a section inactive and nameless. Its index stays taken.
    void clear_section(uint32_t index);

    /// Writes the result, atomically. `path` may be the file's own.
    void write(const std::string& path) const;
    /// The same bytes, in memory.
    [[nodiscard]] std::vector<uint8_t> to_bytes() const;

private:
    void write_to(auto& out) const;
    [[nodiscard]] uint64_t end_of_untouched_bytes() const;

    const ElfFile* file_;
    std::vector<Section> sections_;
    std::map<uint32_t, std::vector<uint8_t>> new_contents_;
};

}  // namespace symtype::object
