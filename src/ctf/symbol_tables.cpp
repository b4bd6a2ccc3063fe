#include "ctf/symbol_tables.h"

#include <algorithm>

namespace symtype::ctf {

Slots::Slots(const object::SymbolTable& symbols) {
    for (std::vector<uint32_t>& slots : symbols_) slots.reserve(symbols.size());
    for (uint32_t index = 0; index < symbols.size(); ++index) {
        const object::Symbol symbol = symbols.at(index);
        if (has_slot(symbol)) symbols_[symbol.type == STT_FUNC ? 1 : 0].push_back(index);
    }
}

bool Slots::has_slot(const object::Symbol& symbol) {
    const bool names_version =
        symbol.type == STT_OBJECT && symbol.section == object::Symbol::kAbsolute && symbol.value == 0;
    return (symbol.type == STT_OBJECT || symbol.type == STT_FUNC) && symbol.defined() && !names_version &&
           !symbol.name.empty() && symbol.name != "_START_" && symbol.name != "_END_";
}

bool Slots::is_disputed(std::string_view name) {
    static constexpr auto kNames = std::to_array<std::string_view>(
        {"_DYNAMIC", "_GLOBAL_OFFSET_TABLE_", "_PROCEDURE_LINKAGE_TABLE_", "_edata", "_end", "_etext"});
    return name.starts_with('_') && std::ranges::find(kNames, name) != kNames.end();
}

SymbolTables::SymbolTables(const Archive& archive) : archive_(&archive) {
    if (const object::Section* section = archive.symbol_table()) symbols_.emplace(*archive.elf(), *section);
    size_t most = 0;
    for (const Archive::Entry& entry : archive.entries()) {
        for (const Part part : {Part::Objects, Part::Functions}) most += entry.dict.words(part).size();
        most += entry.dict.words(Part::Variables).size() / 2;
    }
    entries_.reserve(most);
    for (uint32_t index = 0; index < archive.entries().size(); ++index) {
        const Dict& dict = archive.entries()[index].dict;
        const auto add = [&](uint32_t name, uint32_t id, SymbolEntry::Source source) {
            if (id != 0) entries_.push_back({dict.string(name), {index, id}, 0, source});
        };
        for (const bool functions : {false, true}) {
            const TableParts& table = kTables[functions ? 1 : 0];
            const Words types = dict.words(table.types);
            const Words names = dict.words(table.index);
            // Without the flag, the function table is of a draft format that no tool ever read.
            if (types.empty() || (functions && !dict.has(kHasFunctionTable))) continue;
            if (names.empty()) read_padded(index, functions);
            for (uint32_t i = 0; i < names.size(); ++i)
                add(names[i], types[i], SymbolEntry::Source{functions});
        }
        const Words variables = dict.words(Part::Variables);
        for (uint32_t i = 0; i < variables.size(); i += 2)
            add(variables[i], variables[i + 1], SymbolEntry::Source::Variables);
    }
}

void SymbolTables::read_padded(uint32_t dict, bool functions) {
    const Dict& stored = archive_->entries()[dict].dict;
    const TableParts& table = kTables[functions ? 1 : 0];
    const std::string_view wanted = stored.has(kUsesDynamicSymbols) ? ".dynsym" : ".symtab";
    const object::Section* section = archive_->symbol_table();
    if (!symbols_ || (section->type == SHT_DYNSYM) != stored.has(kUsesDynamicSymbols)) {
        fail(stored.origin().describe(),
             "the {} symbol table follows the {} of its ELF file, which is not there", table.noun, wanted);
    }
    if (!slots_) slots_.emplace(*symbols_);
    const Words types = stored.words(table.types);
    uint32_t slot = 0;
    for (const uint32_t index : slots_->of(functions)) {
        if (slot == types.size()) break;
        if (const uint32_t type = types[slot]; type != 0) {
            const std::string_view name = symbols_->name_at(index);
            // The linker's own symbols have no type. If one seems to, the slot is the next symbol's.
            if (Slots::is_disputed(name)) continue;
            entries_.push_back({name, {dict, type}, index, SymbolEntry::Source{functions}});
        }
        ++slot;
    }
    if (slot < types.size()) {
        fail(stored.origin().describe(),
             "the {0} symbol table does not fit this file: it has {1} entries, but {2} has {3} {0} symbols",
             table.noun, types.size(), wanted, slot);
    }
}

}  // namespace symtype::ctf
