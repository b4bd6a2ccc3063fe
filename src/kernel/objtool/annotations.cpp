#include "kernel/objtool/orc.h"
#include "kernel/objtool/passes.h"
#include "support/sorting.h"

namespace symtype::objtool {
namespace {

enum class Annotation : uint32_t {
    NoEndbr = 1,
    NoThunk,
    InstrumentationBegin,
    InstrumentationEnd,
    UntrainingBegin,
    IgnoreAlternatives,
    LocalCall,
    Reachable,
    NoKcfi,
};

/// The kinds of hints that follow those of frames.
enum class SpecialHint : uint8_t { FunctionEntry = 5, Save, Restore };

/// Returns what is wrong with it, or nothing.
std::string_view annotate(Analysis& analysis, Annotation type, Index index, std::vector<Index>& reachable) {
    Line& line = analysis.code[index];
    switch (type) {
        case Annotation::NoEndbr:
            line.needs_no_endbr = true;
            return {};
        case Annotation::NoThunk:
            line.needs_no_thunk = true;
            if (line.kind == Kind::Nop || line.is_transfer()) return {};
            return "only an indirect branch, a return or a NOP can be marked as safe without a thunk";
        case Annotation::InstrumentationBegin:
            ++line.instrumentation;
            return {};
        case Annotation::InstrumentationEnd:
            --line.instrumentation;
            return {};
        case Annotation::UntrainingBegin:
            analysis.untraining_starts.push_back(index);
            return {};
        case Annotation::IgnoreAlternatives:
            line.ignores_alternatives = true;
            return {};
        case Annotation::LocalCall:
            if (line.kind != Kind::Call && !line.is_local_call)
                return "only a direct call can be marked as local";
            line.kind = Kind::Jump;
            line.is_local_call = line.touches_frame = true;
            return {};
        case Annotation::Reachable:
            reachable.push_back(index);
            return {};
        case Annotation::NoKcfi:
            analysis.symbols[line.symbol].needs_no_kcfi = true;
            return line.symbol == 0 ? "only code in a symbol can be exempt from kCFI" : "";
    }
    return "the type of its annotation is not known";
}

/// The old kind of mark points past its instruction, which may be the last of its section.
Index instruction_before(const Analysis& analysis, const RecordTable& table, size_t record) {
    const Location end = analysis.symbols.target_of(table.relocation(record));
    const IndexRange earlier = analysis.code.within({end.section, 0}, end.offset);
    if (earlier.empty() || analysis.code[earlier.back()].end() != end.offset)
        table.refuse(record, fmt::format("no instruction ends at {}", analysis.describe(end)));
    return earlier.back();
}

void read_unchecked_functions(Analysis& analysis) {
    const object::Section* section = analysis.elf.find_section(".discard.func_stack_frame_non_standard");
    if (section == nullptr) return;
    Symbols& symbols = analysis.symbols;
    for (const Relocation& relocation : symbols.relocations_of(section->index)) {
        const SymbolId id = symbols.starting_at(symbols.target_of(relocation));
        if (symbols[id].is_function()) symbols[symbols[id].alias].is_unchecked = true;
    }
}

Frame hinted_frame(const Analysis& analysis, const RecordTable& table, size_t record) {
    const auto type = table.read<uint8_t>(record, 7);
    if (type == static_cast<uint8_t>(SpecialHint::FunctionEntry)) return Frame::at_entry();
    if (type == static_cast<uint8_t>(FrameType::Undefined)) return {.is_frozen = true};
    if (type > static_cast<uint8_t>(FrameType::PartialRegisters))
        table.refuse(record, "the type of this hint is not known");
    Frame frame{.offset = static_cast<int16_t>(table.read<uint16_t>(record, 4)),
                .type = static_cast<FrameType>(type),
                .is_signal = table.read<uint8_t>(record, 8) != 0};
    const auto number = table.read<uint8_t>(record, kHintBase);
    if (number >= analysis.dialect.orc_bases.size() || !set_base(frame, analysis.dialect.orc_bases[number]))
        table.refuse(record, fmt::format("register {} cannot be a hint's base in Linux {}", number,
                                         analysis.dialect.name));
    return frame;
}

}  // namespace

std::vector<Index> read_annotations(Analysis& analysis) {
    std::vector<Index> reachable;
    const auto apply = [&](Annotation type, Index index) {
        const std::string_view fault = annotate(analysis, type, index, reachable);
        if (!fault.empty()) analysis.refuse(analysis.code[index].place(), fault);
    };
    const RecordTable typed(analysis, ".discard.annotate_insn", 8);
    for (size_t record = 0; record < typed.size(); ++record)
        apply(static_cast<Annotation>(typed.read<uint32_t>(record, 4)), typed.instruction(record));
    for (uint32_t number = 1; const std::string_view name : kAnnotationSections) {
        const auto type = static_cast<Annotation>(number++);
        const RecordTable table(analysis, name, 4);
        for (size_t record = 0; record < table.size(); ++record)
            apply(type, type == Annotation::Reachable ? instruction_before(analysis, table, record)
                                                      : table.instruction(record));
    }
    sort_unique(analysis.untraining_starts);
    read_unchecked_functions(analysis);
    return reachable;
}

void read_unwind_hints(Analysis& analysis) {
    const RecordTable table(analysis, ".discard.unwind_hints", kHintSize);
    for (size_t record = 0; record < table.size(); ++record) {
        const Index index = table.instruction(record);
        Line& line = analysis.code[index];
        const auto type = static_cast<SpecialHint>(table.read<uint8_t>(record, 7));
        line.has_hint = type != SpecialHint::Save;
        if (type == SpecialHint::Save) {
            line.saves = true;
            analysis.save_hints.push_back(index);
            continue;
        }
        analysis.hints.push_back(index);
        if (type == SpecialHint::Restore) {
            line.restores = true;
            continue;
        }
        const Frame frame = hinted_frame(analysis, table, record);
        line.frame = analysis.frames.intern(frame);

        const bool lacks_endbr = analysis.options.ibt && line.kind != Kind::Endbr && !line.needs_no_endbr;
        if (lacks_endbr && frame.type == FrameType::PartialRegisters &&
            analysis.symbols[analysis.symbols.starting_at(line.place())].binding == STB_GLOBAL) {
            analysis.report(check::Rule::MissingEndbr, line,
                            "this entry for interrupts does not start with ENDBR");
        }
    }
    sort_unique(analysis.hints);
    sort_unique(analysis.save_hints);
}

}  // namespace symtype::objtool
