#pragma once

#include "object/symbol_table.h"
#include "support/index_on_demand.h"

namespace symtype::object {

/// Looks up any number of names in a file's fullest symbol table. The file must outlive it. Thread-safe.
class SymbolFinder {
public:
    explicit SymbolFinder(const ElfFile& file) : file_(file), table_(file) {}

    [[nodiscard]] const ElfFile& file() const { return file_; }
    [[nodiscard]] const SymbolTable& table() const { return table_; }

    /// As SymbolTable::find().
    [[nodiscard]] std::vector<uint32_t> find(std::string_view name) const;
    /// For a local symbol, the name of the STT_FILE symbol before it.
    [[nodiscard]] std::string_view source_file_of(uint32_t index) const;

private:
    using SortedNames = std::vector<std::pair<std::string_view, uint32_t>>;

    const ElfFile& file_;
    SymbolTable table_;
    IndexOnDemand<SortedNames> names_{64};
    IndexOnDemand<std::vector<uint32_t>> source_files_{16};
};

}  // namespace symtype::object
