#include "kernel/objtool/process.h"

#include <algorithm>

#include "kernel/objtool/passes.h"
#include "kernel/objtool/tables.h"

namespace symtype::objtool {
namespace {

void refuse_unfit(const object::ElfFile& elf, const Dialect& dialect) {
    if (elf.machine() != EM_X86_64 || !elf.encoding().wide() || elf.order() != ByteOrder::Little)
        fail(elf.name(), "is not for x86-64, the only kernel architecture that is supported");
    if (!elf.relocatable())
        fail(elf.name(), "is linked already, and has lost its annotations; give its object instead");
    refuse_other_dialect(elf, dialect);
}

void read_control_flow(Analysis& analysis) {
    const Options& options = analysis.options;
    const std::vector<Index> reachable = read_annotations(analysis);
    if (options.walks_everything() || options.noinstr || options.blank_jump_labels)
        read_alternatives(analysis);
    resolve_branches(analysis);
    mark_dead_ends(analysis, reachable);
    find_switch_tables(analysis);
    read_unwind_hints(analysis);
}

void run_checks(Analysis& analysis) {
    const Options& options = analysis.options;
    check_mitigations(analysis);
    if (options.walks_everything() || options.noinstr) {
        if (walk_code(analysis) && options.walks_everything()) check_reachability(analysis);
    }
    if (options.unret) check_untraining(analysis);
    if (options.ibt) check_address_taking(analysis);
}

void count_walked_functions(const Analysis& analysis, Result& result) {
    analysis.for_each_function([&](SymbolId id) {
        const bool is_whole = std::ranges::all_of(analysis.code.of_symbol(id), [&](Index index) {
            return analysis.code[index].visits != 0 || analysis.code[index].is_padding();
        });
        result.walked += is_whole && analysis.symbols[id].parent == id ? 1U : 0U;
    });
}

}  // namespace

Result process(const object::ElfFile& elf, const Options& options, object::ElfEditor* editor) {
    refuse_unfit(elf, *options.kernel.dialect);
    Analysis analysis(elf, options);
    if (editor != nullptr && analysis.is_linked && !options.linked && analysis.dialect.is_strict)
        fail(elf.name(), "was linked from several objects, which needs --link");
    if (analysis.code.all().empty()) return {};
    read_control_flow(analysis);
    run_checks(analysis);
    if (editor != nullptr) write_results(analysis, *editor);

    Result result{.findings = std::move(analysis.findings), .instructions = analysis.code.all().size()};
    if (editor == nullptr) count_walked_functions(analysis, result);
    analysis.for_each_function(
        [&](SymbolId id) { result.functions += analysis.symbols[id].parent == id ? 1U : 0U; });
    return result;
}

}  // namespace symtype::objtool
