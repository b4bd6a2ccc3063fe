#pragma once

#include <future>
#include <map>
#include <string>

#include "object/elf_file.h"
#include "support/output_file.h"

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
    /// Adds a string to a string table, and returns its offset.
    uint32_t add_string(uint32_t table, std::string_view text);
    /// Has a section changed where it lies, a piece at a time while it is written, so that a large one is
    /// never all in memory. A piece holds whole entries.
    using Filter = std::function<void(std::span<uint8_t> piece)>;
    void add_filter(uint32_t index, Filter filter);
    /// Changes some bytes of a section where it lies.
    void overwrite(uint32_t index, uint64_t offset, Bytes bytes);
    void set_info(uint32_t index, uint32_t info) { sections_.at(index).info = info; }
    /// Makes a section inactive and nameless. Its index stays taken.
    void clear_section(uint32_t index);

    [[nodiscard]] bool has_changes() const { return !new_contents_.empty() || !changes_in_place_.empty(); }

    /// Says where write() will write. A large file is then copied on another thread while the changes are
    /// worked out, which often takes no longer than that.
    void prepare(const std::string& path);
    /// Writes the result, atomically. `path` may be the file's own.
    void write(const std::string& path);
    /// The same bytes, in memory.
    [[nodiscard]] std::vector<uint8_t> to_bytes() const;

private:
    void write_to(auto& out) const;
    void copy_filtered(auto& out, const Section& section) const;
    std::vector<uint8_t>& growing_contents(uint32_t index);
    [[nodiscard]] uint64_t end_of_untouched_bytes() const;
    [[nodiscard]] unsigned mode() const { return file_->relocatable() ? 0666 : 0777; }

    const ElfFile* file_;
    std::vector<Section> sections_;
    std::map<uint32_t, std::vector<uint8_t>> new_contents_;
    struct Changes {
        std::vector<std::pair<uint64_t, uint8_t>> bytes;
        std::vector<Filter> filters;
    };
    std::map<uint32_t, Changes> changes_in_place_;
    std::future<std::unique_ptr<OutputFile>> early_copy_;
};

}  // namespace symtype::object
