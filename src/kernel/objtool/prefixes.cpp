#include <algorithm>

#include "kernel/objtool/tables.h"

namespace symtype::objtool {
namespace {

void add_prefix(TableWriter& writer, SymbolId function) {
    Analysis& analysis = writer.analysis();
    Symbol symbol = analysis.symbols[function];
    const std::string name = fmt::format("__pfx_{}", symbol.name);
    const FrameId frame = analysis.code[analysis.code.at(symbol.place())].frame;
    symbol.name = name;
    symbol.size = analysis.options.prefix;
    symbol.value -= symbol.size;
    writer.symbols().add_symbol(symbol);
    if (frame == 0) return;
    for (const Index index : analysis.code.within(symbol.place(), symbol.size))
        analysis.code[index].frame = frame;
}

bool follows_nops(const Analysis& analysis, const Symbol& function) {
    const Location start{function.section, function.value - analysis.options.prefix};
    return analysis.code.at(start) != 0 && analysis.code.at(function.place()) != 0 &&
           std::ranges::all_of(analysis.code.within(start, analysis.options.prefix),
                               [&](Index index) { return analysis.code[index].kind == Kind::Nop; });
}

/// kCFI's symbol covers only the type's hash, and the padding follows it.
void grow_kcfi_symbols(TableWriter& writer) {
    constexpr uint64_t kHashSize = 5;
    const Analysis& analysis = writer.analysis();
    analysis.for_each_function([&](SymbolId id) {
        const Symbol& symbol = analysis.symbols[id];
        if (!symbol.name.starts_with("__cfi_") || symbol.size != kHashSize) return;
        // A weak function that was overridden has left its preamble's symbol behind.
        const Location entry{symbol.section, symbol.value + kHashSize + analysis.options.prefix};
        if (analysis.symbols[analysis.symbols.starting_at(entry)].is_function())
            writer.symbols().set_type_and_size(id, STT_FUNC, kHashSize + analysis.options.prefix);
    });
}

void add_listed_prefixes(TableWriter& writer) {
    const Analysis& analysis = writer.analysis();
    for (const object::Section& section : analysis.elf.sections()) {
        if (section.name != "__patchable_function_entries") continue;
        for (const Relocation& relocation : analysis.symbols.relocations_of(section.index)) {
            const Location start = analysis.symbols.target_of(relocation);
            const SymbolId function =
                analysis.symbols.starting_at({start.section, start.offset + analysis.options.prefix});
            if (analysis.symbols[function].is_function() && analysis.code.at(start) != 0)
                add_prefix(writer, analysis.symbols[function].alias);
        }
    }
}

}  // namespace

void write_prefix_symbols(TableWriter& writer) {
    const Analysis& analysis = writer.analysis();
    if (analysis.options.kcfi) return grow_kcfi_symbols(writer);
    if (analysis.dialect.prefixes_are_listed) return add_listed_prefixes(writer);
    analysis.for_each_function([&](SymbolId id) {
        const Symbol& symbol = analysis.symbols[id];
        if (analysis.code.section(symbol.section)->is_text && follows_nops(analysis, symbol))
            add_prefix(writer, id);
    });
}

}  // namespace symtype::objtool
