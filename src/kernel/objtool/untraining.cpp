// After the kernel is entered, the branch predictor must be untrained before anything that it could
// mispredict. The code that does so ends in a NOP that is marked as needing no thunk.

#include "kernel/objtool/passes.h"

namespace symtype::objtool {
namespace {

/// Adds where control goes from an instruction, last first. Returns what is wrong with it, or nothing.
std::string_view follow(Analysis& analysis, Index index, std::vector<Index>& waiting) {
    const Line& line = analysis.code[index];
    if (line.kind == Kind::Return) return "this return comes before the branch predictor is untrained";
    if (line.kind == Kind::IndirectCall || line.is_indirect_jump())
        return "this indirect branch comes before the branch predictor is untrained";
    const bool is_final_hypercall =
        line.kind == Kind::FarEntry && analysis.code[analysis.code.after(index)].kind == Kind::Breakpoint;
    if (line.callee() != 0) {
        // A callee cannot return without having done it.
        const Symbol& callee = analysis.symbols[line.callee()];
        waiting.push_back(analysis.code.at(callee.place()));
    } else if (line.kind != Kind::FarReturn && !is_final_hypercall && !line.is_dead_end &&
               !(line.kind == Kind::Nop && line.needs_no_thunk)) {
        if (line.kind != Kind::Jump) waiting.push_back(analysis.successor(index));
        if (line.is_direct_jump()) waiting.push_back(line.target());
    } else {
        return {};
    }
    return waiting.back() == 0 ? "control leaves the known code before the branch predictor is untrained"
                               : "";
}

void check_from(Analysis& analysis, Index start) {
    // An index comes twice: first for its detours, and then, with this bit, for itself.
    constexpr Index kItself = 1U << 31;
    for (std::vector<Index> waiting = {start}; !waiting.empty();) {
        const Index entry = waiting.back();
        waiting.pop_back();
        const Index index = entry & ~kItself;
        Line& line = analysis.code[index];
        if (entry != index) {
            const std::string_view fault = follow(analysis, index, waiting);
            if (!fault.empty()) return analysis.report(check::Rule::LateUntraining, line, std::string(fault));
        } else if (index != 0 && !line.is_untraining_checked) {
            line.is_untraining_checked = true;
            if (!line.only_detours) waiting.push_back(index | kItself);
            if (!line.has_detours) continue;
            const auto& detours = analysis.detours.at(index);
            waiting.insert(waiting.end(), detours.rbegin(), detours.rend());
        }
    }
}

}  // namespace

void check_untraining(Analysis& analysis) {
    for (const Index start : analysis.untraining_starts) check_from(analysis, start);
}

}  // namespace symtype::objtool
