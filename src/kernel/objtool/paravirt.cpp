#include "kernel/objtool/paravirt.h"

#include <algorithm>

namespace symtype::objtool {

ParavirtTables::ParavirtTables(const Analysis& analysis) : analysis_(analysis) {
    if (!analysis.options.noinstr) return;
    const Symbols& symbols = analysis.symbols;
    for (const std::vector<std::string_view>& names : analysis.dialect.paravirt_tables) {
        const SymbolId table = symbols.named(names.front());
        if (table == 0) continue;
        tables_.push_back(table);
        for (const std::string_view name : names) {
            const Symbol& source = symbols[symbols.named(name)];
            if (!source.in_section()) continue;
            for (const Relocation& pointer : symbols.relocations_of(source.section)) {
                if (pointer.offset - source.value < source.size)
                    add_target({table, pointer.offset - source.value}, pointer);
            }
        }
    }
    // Set-up code also stores constant pointers, with one relocation for the slot and one for the function.
    for (const CodeSection& section : analysis.code.sections()) {
        if (tables_.empty() || section.header->name != ".init.text") continue;
        for (const Index index : section.lines) {
            const Line& line = analysis.code[index];
            const std::span<const Relocation> relocations = analysis.code.relocations(line);
            if (relocations.size() != 2) continue;
            if (const auto slot = slot_called_by(line)) add_target(*slot, relocations[1]);
        }
    }
}

void ParavirtTables::add_target(Slot slot, const Relocation& pointer) {
    const Symbols& symbols = analysis_.symbols;
    const SymbolId target = symbols.starting_at(symbols.target_of(pointer));
    // These two are patched into the caller, and never called.
    if (target == 0 || symbols[target].name == "_paravirt_nop" ||
        symbols[target].name == "_paravirt_ident_64")
        return;
    std::vector<SymbolId>& known = targets_[slot];
    if (std::ranges::find(known, target) == known.end()) known.push_back(target);
}

std::optional<ParavirtTables::Slot> ParavirtTables::slot_called_by(const Line& line) const {
    const Relocation* operand = analysis_.code.first_relocation(line);
    if (operand == nullptr || std::ranges::find(tables_, operand->symbol) == tables_.end())
        return std::nullopt;
    return Slot{operand->symbol, analysis_.symbols.target_of(*operand, line.end()).offset -
                                     analysis_.symbols[operand->symbol].value};
}

std::string ParavirtTables::name_of(Slot slot) const {
    return fmt::format("{}[{}]", analysis_.symbols[slot.first].name, slot.second / 8);
}

}  // namespace symtype::objtool
