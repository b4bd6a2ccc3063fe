#include "kernel/objtool/passes.h"

namespace symtype::objtool {
namespace {

/// A weak function that the linker overrode leaves its code without a symbol, but its cold part keeps one.
std::vector<bool> find_orphaned_cold_parts(const Analysis& analysis) {
    std::vector<bool> orphaned(analysis.symbols.all().size());
    for (const Index index : analysis.code.transfers()) {
        const Line& line = analysis.code[index];
        if (line.symbol != 0 || line.visits != 0) continue;
        const SymbolId entered = line.is_tail_call ? line.callee() : analysis.code[line.target()].symbol;
        if (analysis.symbols[entered].is_cold()) orphaned[entered] = true;
    }
    return orphaned;
}

/// Whether it is what compilers put where they know that control never gets.
bool is_compiler_filler(const Analysis& analysis, Index index) {
    constexpr int kLongestFiller = 5;
    const Listing& code = analysis.code;
    const Line& line = code[index];
    const bool traps =
        line.kind == Kind::Trap || (line.kind == Kind::Jump && code[line.target()].kind == Kind::Trap);
    if (traps && code[code.before(index)].is_dead_end) return true;
    for (int step = 0; step < kLongestFiller && code[index].symbol == line.symbol; ++step) {
        if (code[index].kind == Kind::Call && analysis.symbols[code[index].callee()].is(SanitizerTrap))
            return true;
        index = code[index].kind == Kind::Jump ? code[index].target() : code.after(index);
    }
    return false;
}

}  // namespace

void check_reachability(Analysis& analysis) {
    if (analysis.allows_unreachable) return;
    const Listing& code = analysis.code;
    const std::vector<bool> orphaned = find_orphaned_cold_parts(analysis);
    for (const CodeSection& section : code.sections()) {
        if (section.is_scaffolding) continue;
        bool has_reported = false;
        for (const Index index : section.lines) {
            const Line& line = code[index];
            if (line.visits != 0) has_reported = false;
            if (line.visits != 0 || line.is_padding()) continue;
            if (line.symbol == 0 ? has_reported || analysis.is_linked
                                 : orphaned[line.symbol] || analysis.is_unchecked(line))
                continue;
            // The original of an alternative that is always replaced.
            if (line.in_group && code[analysis.group_of(index).first].visits != 0) continue;
            if (line.in_function &&
                (analysis.symbols[line.symbol].is(StaticCall) || is_compiler_filler(analysis, index)))
                continue;
            has_reported = true;
            const Line& previous = code[code.before(index)];
            analysis.report(check::Rule::Unreachable, line,
                            previous.is_dead_end && previous.callee() != 0
                                ? fmt::format("{} never returns, but its callers do not know: declare it "
                                              "__noreturn, and list it in noreturns.h",
                                              analysis.symbols[previous.callee()].name)
                                : "no path leads to this instruction");
        }
    }
}

}  // namespace symtype::objtool
