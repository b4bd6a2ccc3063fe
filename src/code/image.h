#pragma once

#include <memory>

#include "code/architecture.h"
#include "object/symbol_table.h"

namespace symtype::code {

struct Range {
    uint64_t start = 0;
    uint64_t end = 0;

    [[nodiscard]] uint64_t size() const { return end - start; }
    [[nodiscard]] bool contains(uint64_t address) const { return address - start < size(); }
};

/// A file's code and data as they lie in memory.
///
/// A relocatable file is linked in thought: its sections and undefined symbols get made-up addresses, and its
/// relocations are applied. So the analysis treats objects and linked files alike.
class Image {
public:
    struct Region {
        const object::Section* section;
        Blob contents;
        bool is_code;  ///< Executable, and not the linker's own stubs.

        [[nodiscard]] Range range() const { return {section->address, section->address + contents.size()}; }
    };

    /// `debug_file` lends its symbols to a stripped file; it may be null. Throws on another architecture.
    explicit Image(std::shared_ptr<const object::ElfFile> elf,
                   std::shared_ptr<const object::ElfFile> debug_file = {});

    [[nodiscard]] const object::ElfFile& elf() const { return *elf_; }
    /// The file that has the DWARF, if any has.
    [[nodiscard]] const std::shared_ptr<const object::ElfFile>& debug_file() const { return debug_file_; }
    [[nodiscard]] const Architecture& architecture() const { return *architecture_; }

    /// By their index in the symbol table.
    [[nodiscard]] std::span<const object::Symbol> symbols() const { return symbols_; }
    /// Whether functions that are not exported can be expected to have symbols.
    [[nodiscard]] bool has_local_symbols() const { return has_local_symbols_; }
    /// The undefined symbol that was given this address, or nothing.
    [[nodiscard]] std::string_view external_name(uint64_t address) const;

    /// By address.
    [[nodiscard]] std::span<const Region> regions() const { return regions_; }
    [[nodiscard]] const Region* region_at(uint64_t address) const;
    /// From the address to the end of its section. Empty if that is not code.
    [[nodiscard]] Bytes code_at(uint64_t address) const;
    /// Whether the address is in a code section or at its end, which may be an empty one.
    [[nodiscard]] bool touches_code(uint64_t address) const;
    [[nodiscard]] std::optional<uint64_t> read(uint64_t address, unsigned width) const;
    /// Any section's contents, relocated.
    [[nodiscard]] Blob contents(const object::Section& section) const;

    /// The first address after this one that has a symbol, or that a relocation refers to.
    [[nodiscard]] uint64_t next_boundary(uint64_t address) const;
    /// The addresses of code in the range that data points at.
    [[nodiscard]] std::span<const uint64_t> pointed_at(Range range) const;

private:
    struct Reference {
        uint64_t target;
        bool is_pointer;
    };

    void read_symbols();
    void read_regions();
    void read_dynamic_pointers();
    [[nodiscard]] Blob relocate(const object::Section& section, const object::Section& table,
                                std::vector<Reference>& references) const;

    std::shared_ptr<const object::ElfFile> elf_;
    std::shared_ptr<const object::ElfFile> debug_file_;
    const Architecture* architecture_;
    std::vector<object::Symbol> symbols_;
    bool has_local_symbols_ = false;
    uint64_t first_external_ = UINT64_MAX;
    std::vector<Region> regions_;
    std::vector<uint64_t> boundaries_;
    std::vector<uint64_t> pointed_at_;
    /// What the dynamic loader will store where, sorted.
    std::vector<std::pair<uint64_t, uint64_t>> dynamic_pointers_;
};

}  // namespace symtype::code
