#include <algorithm>

#include "check/rules.h"

namespace symtype::check {
namespace {

using code::Routine;
using object::Symbol;

void report(std::vector<Finding>& findings, Rule rule, const Symbol& symbol, std::string text) {
    findings.push_back({rule, symbol.address, std::move(text), std::string(symbol.name)});
}

/// `enclosing` is the sized symbol before it that reaches furthest, or null.
void check_symbol(const unwind::Survey& survey, const Symbol& symbol, const Symbol* enclosing,
                  std::vector<Finding>& findings) {
    const object::ElfFile& elf = survey.image().elf();
    const object::Section& section = elf.section(symbol.section);
    const bool in_code = (section.flags & SHF_EXECINSTR) != 0;
    const bool is_function = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
    if (is_function && !in_code) {
        return report(findings, Rule::DataAsCode, symbol,
                      fmt::format("is marked as a function, but {} is not executable", section.name));
    }
    const uint64_t enclosing_end = enclosing != nullptr ? enclosing->address + enclosing->size : 0;
    const bool is_inner = symbol.address < enclosing_end;
    // Compilers merge constants and strings, so data may overlap data.
    if (is_inner && in_code && symbol.size != 0 && symbol.address != enclosing->address &&
        (is_function || enclosing->type != STT_OBJECT) &&
        (symbol.address + symbol.size > enclosing_end || (is_function && enclosing->type == STT_FUNC))) {
        report(findings, Rule::Overlap, symbol,
               fmt::format("starts inside {}, which runs on for {} more bytes", enclosing->name,
                           enclosing_end - symbol.address));
    }
    const uint32_t index = survey.routines().index_at(symbol.address);
    const Routine* routine = index == code::Routines::kNone ? nullptr : &survey.routines()[index];
    if (is_function && symbol.size == 0 && routine != nullptr && !is_inner &&
        routine->kind != Routine::Kind::Part) {
        // The start-up files of the C library and the compiler are put together from pieces.
        if (section.name != ".init" && section.name != ".fini")
            report(findings, Rule::MissingSize, symbol, "the function has no size");
    }
    if (symbol.type != STT_NOTYPE || (is_inner && symbol.size == 0)) return;
    const bool is_exported = symbol.binding != STB_LOCAL &&
                             (symbol.binding != STB_WEAK || ELF64_ST_VISIBILITY(symbol.other) != STV_HIDDEN);
    // Linkers define untyped symbols of their own, but not on code that can be walked.
    const bool names_routine = routine != nullptr && (elf.relocatable() || survey.is_understood(index)) &&
                               (symbol.binding != STB_LOCAL ||
                                (routine->symbol == &symbol && survey.analysis().stands_alone(index)));
    if (in_code ? names_routine && symbol.size == 0
                : elf.relocatable() && is_exported && section.contains(symbol.address)) {
        report(findings, Rule::MissingType, symbol,
               symbol.size != 0 ? "the symbol has no type"
                                : "the symbol has no type and no size; is its END missing?");
    }
}

void check_coverage(const unwind::Survey& survey, size_t index, std::vector<Finding>& findings) {
    const code::Routines& routines = survey.routines();
    const Routine& routine = routines[index];
    if (!routine.sized) {
        // With a symbol it is a matter of type and size. With an FDE, its symbol was stripped.
        const bool is_bare = routine.symbol == nullptr && routines.around(routine.range.start) == nullptr;
        if (is_bare)
            findings.push_back(
                {Rule::CodeOutsideSymbol, routine.range.start, "this code belongs to no symbol"});
        return;
    }
    for (const code::Range& range : survey.analysis().result(index).reached) {
        for (uint64_t at = range.start; at < range.end;) {
            const Routine* owner = routines.around(at);
            if (owner == nullptr) {
                const std::string_view name = routine.symbol != nullptr ? routine.symbol->name : "other code";
                return findings.push_back(
                    {Rule::CodeOutsideSymbol, at,
                     fmt::format("{} leads to this code, which belongs to no symbol", name)});
            }
            at = owner->range.end;
            if (at < range.end && routines.at(range.end) != nullptr) break;
        }
    }
}

}  // namespace

void check_symbols(const unwind::Survey& survey, std::vector<Finding>& findings) {
    const code::Image& image = survey.image();
    std::vector<const Symbol*> symbols;
    for (const Symbol& symbol : image.symbols()) {
        if (!code::is_program_symbol(symbol) || symbol.type == STT_TLS) continue;
        const object::Section& section = image.elf().section(symbol.section);
        if (section.allocated()) symbols.push_back(&symbol);
    }
    std::ranges::sort(
        symbols, {}, [](const Symbol* symbol) { return std::tuple(symbol->address, ~symbol->size, symbol); });
    const Symbol* enclosing = nullptr;
    for (const Symbol* symbol : symbols) {
        check_symbol(survey, *symbol, enclosing, findings);
        if (symbol->size != 0 &&
            (enclosing == nullptr || symbol->address + symbol->size > enclosing->address + enclosing->size))
            enclosing = symbol;
    }
    if (!image.has_local_symbols()) return;
    for (size_t index = 0; index < survey.routines().size(); ++index) {
        if (survey.analysis().stands_alone(index)) check_coverage(survey, index, findings);
    }
}

}  // namespace symtype::check
