#include "kernel/objtool/passes.h"

namespace symtype::objtool {
namespace {

/// Notes that an instruction's address is taken. Returns whether it is fit for that.
bool take_address(Line& target) {
    target.is_address_taken = true;
    return target.kind == Kind::Endbr || target.needs_no_endbr;
}

/// Code compares addresses with the end of a routine, which is the start of whatever comes next.
bool ends_fit_symbol(const Analysis& analysis, const Line& target) {
    const Symbol& symbol =
        analysis.symbols[analysis.symbols.covering({target.section, uint64_t{target.offset} - 1})];
    const Line& first = analysis.code[analysis.code.at(symbol.place())];
    return symbol.value + symbol.size == target.offset && (first.kind == Kind::Endbr || first.needs_no_endbr);
}

void check_operand(Analysis& analysis, const Line& line, Location place) {
    const Index index = analysis.code.at(place);
    if (index == 0) return;
    Line& target = analysis.code[index];
    // A function takes its own address to say where it is, and not to go there.
    const bool is_own =
        line.in_function && analysis.code.function_of(target) == analysis.code.function_of(line);
    if (take_address(target) || is_own || ends_fit_symbol(analysis, target)) return;
    analysis.report(check::Rule::MissingEndbr, line,
                    fmt::format("this takes the address of {}, which is no ENDBR", analysis.describe(place)));
}

void check_code(Analysis& analysis) {
    const Listing& code = analysis.code;
    const bool counts_local = analysis.dialect.local_addresses_count;
    for (const Index index : code.all()) {
        const Line& line = code[index];
        if ((line.relocation == 0 && !line.is_local_lea) || line.is_transfer() || line.kind == Kind::Nop)
            continue;
        if (line.relocation == 0 && counts_local)
            check_operand(analysis, line, {line.section, code.decode(line).target});
        for (const Relocation& relocation : code.relocations(line)) {
            if (counts_local || !analysis.symbols[relocation.symbol].is(StaticCall))
                check_operand(analysis, line,
                              analysis.symbols.target_of(relocation,
                                                         counts_local ? line.end() : relocation.offset + 4));
        }
    }
}

void check_data(Analysis& analysis) {
    RoleTable metadata;
    metadata.add({1, analysis.dialect.metadata_sections});
    for (const object::Section& section : analysis.elf.sections()) {
        if (analysis.symbols.relocation_table(section.index) == 0 ||
            analysis.code.section(section.index) != nullptr)
            continue;
        if (metadata.roles_of(section.name) != 0 && section.name != ".discard.ibt_endbr_noseal") continue;
        for (const Relocation& relocation : analysis.symbols.relocations_of(section.index)) {
            const Location place = analysis.symbols.target_of(relocation);
            const Index index = analysis.code.at(place);
            if (index == 0 || take_address(analysis.code[index])) continue;
            analysis.report(check::Rule::MissingEndbr, Location{section.index, relocation.offset},
                            fmt::format("this points at {}, which is no ENDBR", analysis.describe(place)));
        }
    }
}

}  // namespace

void check_address_taking(Analysis& analysis) {
    check_code(analysis);
    check_data(analysis);
    std::vector<Index>& seals = analysis.sites.seals;
    analysis.for_each_function([&](SymbolId id) {
        const Symbol& symbol = analysis.symbols[id];
        const Index entry = analysis.code.at(symbol.place());
        const Line& line = analysis.code[entry];
        if (line.kind != Kind::Endbr || line.is_address_taken || symbol.size == 0) return;
        if (seals.empty() || seals.back() != entry) seals.push_back(entry);
        if (!analysis.options.module || !symbol.is(LegacyModuleEntry)) return;
        const std::string text = fmt::format(
            "the loader calls {} through a pointer, but IBT seals it: use module_init() and module_exit()",
            symbol.name);
        if (analysis.dialect.is_strict) analysis.refuse(line.place(), text);
        analysis.report(check::Rule::MissingEndbr, line.place(), text);
    });
}

}  // namespace symtype::objtool
