#pragma once

#include "ctf/view.h"
#include "object/symbol_table.h"

namespace symtype::ctf {

/// Which ELF symbols have a slot in a padded table.
class Slots {
public:
    explicit Slots(const object::SymbolTable& symbols);

    /// Whether a symbol takes a slot, in the function table or the data table according to its type.
    static bool has_slot(const object::Symbol& symbol);
    /// Newer versions of libctf give these no slot, older ones do, and no flag tells which rule a table
    /// follows.
    static bool is_disputed(std::string_view name);

    /// By slot, the symbol's index. Disputed symbols are among them.
    [[nodiscard]] std::span<const uint32_t> of(bool functions) const { return symbols_[functions ? 1 : 0]; }

private:
    std::array<std::vector<uint32_t>, 2> symbols_;
};

/// A name that a dict gives a type.
struct SymbolEntry {
    enum class Source : uint8_t { DataTable, FunctionTable, Variables };

    std::string_view name;
    TypeRef type;
    /// The ELF symbol, for an entry of a padded table. Zero for any other.
    uint32_t symbol = 0;
    Source source = Source::DataTable;
};

/// What the symbol tables and variable sections of all an archive's dicts say. The archive must outlive it.
class SymbolTables {
public:
    /// Throws if a padded table does not fit the ELF symbol table.
    explicit SymbolTables(const Archive& archive);

    /// By dict; within one, data, functions and then variables.
    [[nodiscard]] std::span<const SymbolEntry> entries() const { return entries_; }
    /// An ELF symbol, such as that of an entry. Only if the archive has a symbol table.
    [[nodiscard]] object::Symbol symbol(uint32_t index) const { return symbols_.value().at(index); }
    [[nodiscard]] uint32_t symbol_count() const { return symbols_ ? symbols_->size() : 0; }

private:
    void read_padded(uint32_t dict, bool functions);

    const Archive* archive_;
    std::optional<object::SymbolTable> symbols_;
    std::optional<Slots> slots_;  ///< Once a padded table has needed them.
    std::vector<SymbolEntry> entries_;
};

}  // namespace symtype::ctf
