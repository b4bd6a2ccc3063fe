#include "kernel/objtool/passes.h"

namespace symtype::objtool {

void mark_dead_ends(Analysis& analysis, std::span<const Index> reachable) {
    Listing& code = analysis.code;
    const Symbols& symbols = analysis.symbols;
    // Switch tables are not known yet, so any indirect jump counts as a way out.
    std::vector<bool> has_exit(symbols.all().size());
    for (const Index index : code.transfers()) {
        const Line& line = code[index];
        if ((line.kind == Kind::Return || line.leaves()) && !code.section(line.section)->holds_replacements)
            has_exit[code.function_of(line)] = true;
    }
    const auto never_returns = [&](const Symbol& callee) {
        if (callee.is(Noreturn)) return true;
        // Another definition may take the place of a weak one.
        if (callee.binding == STB_WEAK || callee.size == 0 || has_exit[callee.parent]) return false;
        const SymbolId function = code.function_of(code[code.at(callee.place())]);
        return function != 0 && !has_exit[function];
    };
    for (const Index index : code.transfers()) {
        Line& line = code[index];
        const Symbol& callee = symbols[line.callee()];
        if (line.kind == Kind::Call && !callee.is(StaticCall) && never_returns(callee))
            line.is_dead_end = true;
    }
    for (const Index index : reachable) code[index].is_dead_end = false;
}

}  // namespace symtype::objtool
