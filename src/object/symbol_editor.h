#pragma once

#include "object/elf_editor.h"
#include "object/relocations.h"
#include "object/symbol_table.h"

namespace symtype::object {

/// The part of the editor that changes a relocatable file's symbols and relocations.
///
/// Local symbols must come before all others, so a new one takes the place of the first global one, which
/// moves to the end. Until commit(), old symbols keep their numbers and new ones count on from the end; it
/// then renumbers everything that refers to a symbol.
class SymbolEditor {
public:
    /// The editor must outlive this. Throws if the file has no symbol table.
    explicit SymbolEditor(ElfEditor& editor);

    void set_type_and_size(uint32_t symbol, uint8_t type, uint64_t size);
    /// Takes the name, section, value, size, type and binding of `symbol`. Returns its number.
    uint32_t add_symbol(const Symbol& symbol);
    /// Puts `symbol` in the place of a global one, which keeps its number.
    void replace_symbol(uint32_t number, const Symbol& symbol);
    /// The symbol that stands for a section, which is added if need be.
    uint32_t section_symbol(uint32_t section);
    /// Replaces a section's relocations. Its name is for their table, which is added if need be.
    void set_relocations(uint32_t section, std::string_view name, std::vector<Relocation> relocations);
    /// Replaces the contents of one SHT_RELA table.
    void set_table(uint32_t table, std::vector<Relocation> relocations);
    /// Adds an empty SHT_RELA table for a section, beside any that it has. Returns the table's index.
    uint32_t add_table(uint32_t section, std::string_view name, uint64_t flags);
    /// Turns one relocation of an old table into one that does nothing.
    void void_relocation(uint32_t table, uint64_t index);
    /// Hands the changes to the editor. Call it once.
    void commit();

private:
    /// The final number of each symbol. The editor's filters outlive this object, and share it.
    using Numbers = std::shared_ptr<const std::vector<uint32_t>>;

    void write_symbols();
    void write_relocations(uint32_t table, const std::vector<Relocation>& relocations,
                           const Numbers& numbers);
    void renumber(const Section& section, const Numbers& numbers);

    ElfEditor& editor_;
    const ElfFile& file_;
    const Section* table_;
    const Section* long_indices_table_ = nullptr;
    uint32_t first_global_ = 0;
    bool has_changes_ = false;     ///< To symbols.
    std::vector<uint32_t> order_;  ///< The symbols as they will be written.
    std::vector<SymbolRecord> symbols_;
    std::vector<uint32_t> long_indices_;
    std::map<uint32_t, uint32_t> section_symbols_;
    std::map<uint32_t, std::vector<Relocation>> new_relocations_;  ///< By table.
};

}  // namespace symtype::object
