#include "kernel/objtool/passes.h"

namespace symtype::objtool {
namespace {

using check::Rule;

void check_bare_branch(Analysis& analysis, Index index) {
    const Options& options = analysis.options;
    const Listing& code = analysis.code;
    const Line& line = code[index];
    const bool is_return = line.kind == Kind::Return;
    if (line.needs_no_thunk ||
        (!is_return && line.kind != Kind::IndirectJump && line.kind != Kind::IndirectCall))
        return;
    const std::string_view what = is_return                         ? "return"
                                  : line.kind == Kind::IndirectCall ? "indirect call"
                                                                    : "indirect jump";
    if (options.retpoline && (options.rethunk || !is_return) && !code.section(line.section)->is_init)
        analysis.report(Rule::BareBranch, line, fmt::format("this {} does not go through a thunk", what));
    if (options.straight_line && line.kind != Kind::IndirectCall &&
        code[code.after(index)].kind != Kind::Breakpoint)
        analysis.report(Rule::MissingInt3, line,
                        fmt::format("no INT3 stops speculation after this {}", what));
}

/// The compiler's check of the callee's type ends in a trap, just before the call.
void check_kcfi(Analysis& analysis) {
    for (const Index index : analysis.sites.thunk_calls) {
        const Line& line = analysis.code[index];
        const Line& previous = analysis.code[analysis.code.before(index)];
        if (line.symbol != 0 && !analysis.symbols[line.symbol].needs_no_kcfi &&
            (previous.kind != Kind::Trap || previous.symbol != line.symbol))
            analysis.report(Rule::MissingKcfi, line,
                            "the type of the target of this indirect branch is not checked");
    }
}

void check_absolute_references(Analysis& analysis) {
    for (const object::Section& section : analysis.elf.sections()) {
        // The kernel reads that table only when it has been mapped.
        if (!section.allocated() || section.name == "__patchable_function_entries") continue;
        for (const Relocation& relocation : analysis.symbols.relocations_of(section.index)) {
            if (relocation.type == R_X86_64_64 || relocation.type == R_X86_64_32 ||
                relocation.type == R_X86_64_32S)
                analysis.report(Rule::AbsoluteReference, Location{section.index, relocation.offset},
                                "an absolute address is wrong in code that runs before the kernel is mapped");
        }
    }
}

}  // namespace

void check_mitigations(Analysis& analysis) {
    const Options& options = analysis.options;
    for (const auto& [index, mark] : analysis.code.oddities()) {
        if (mark != code::Mark::Untracked && mark != code::Mark::EnqueueCommand) continue;
        analysis.report(Rule::ForbiddenInstruction, analysis.code[index].place(),
                        mark == code::Mark::Untracked
                            ? "the NOTRACK prefix defeats IBT"
                            : "ENQCMD is for user space, since it uses the task's PASID");
    }
    if (options.retpoline || options.straight_line) {
        for (const Index index : analysis.code.transfers()) check_bare_branch(analysis, index);
    }
    if (options.retpoline && options.kcfi) check_kcfi(analysis);
    if (options.no_absolute) check_absolute_references(analysis);
}

}  // namespace symtype::objtool
