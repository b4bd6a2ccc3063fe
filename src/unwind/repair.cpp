#include "unwind/repair.h"

#include "object/symbol_editor.h"
#include "unwind/eh_frame_writer.h"
#include "unwind/sframe_writer.h"

namespace symtype::unwind {
namespace {

constexpr uint32_t kSframeSectionType = 0x6ffffff4;  // SHT_GNU_SFRAME

uint64_t measured_size(const code::Routine& routine, const code::WalkResult& result) {
    if (routine.sized) return routine.range.size();
    uint64_t end = routine.range.start;
    for (const code::Range& range : result.reached) {
        if (range.start < routine.range.end) end = std::max(end, std::min(range.end, routine.range.end));
    }
    return end - routine.range.start;
}

bool complete_symbols(const Survey& survey, object::SymbolEditor& editor) {
    bool changed = false;
    const code::Routines& routines = survey.routines();
    const std::span<const object::Symbol> symbols = survey.image().symbols();
    for (uint32_t number = 0; number < symbols.size(); ++number) {
        const object::Symbol& symbol = symbols[number];
        if (symbol.size != 0 || symbol.type == STT_OBJECT || !code::is_program_symbol(symbol)) continue;
        const uint32_t index = routines.index_at(symbol.address);
        if (index == code::Routines::kNone || !survey.is_understood(index)) continue;
        const code::Routine& routine = routines[index];
        const code::Routine* outer = routines.around(symbol.address);
        const bool is_inner = outer != nullptr && outer->sized && outer != &routine;
        const bool is_label = symbol.type == STT_NOTYPE &&
                              (is_inner || (symbol.binding == STB_LOCAL && &symbol != routine.symbol));
        if (is_label || routine.kind == code::Routine::Kind::Special) continue;
        editor.set_type_and_size(number, symbol.type == STT_NOTYPE ? uint8_t{STT_FUNC} : symbol.type,
                                 measured_size(routine, survey.analysis().result(index)));
        changed = true;
    }
    return changed;
}

uint32_t relative_relocation(const code::Architecture& architecture, uint8_t width) {
    if (architecture.is_x86()) return width == 8 ? R_X86_64_PC64 : R_X86_64_PC32;
    return width == 8 ? R_AARCH64_PREL64 : R_AARCH64_PREL32;
}

}  // namespace

SectionDraft draft_section(const Survey& survey, const UnwindTable& table, Format format) {
    if (format == Format::EhFrame) return draft_eh_frame(survey, table);
    return draft_sframe(survey.image(), table, format == Format::Sframe2 ? 2 : 3);
}

std::optional<std::vector<uint8_t>> repair_object(const Survey& survey, SectionDraft draft, Format format) {
    const code::Image& image = survey.image();
    if (survey.routines().size() == 0) return std::nullopt;
    object::ElfEditor editor(image.elf());
    object::SymbolEditor symbols(editor);
    if (!complete_symbols(survey, symbols) && !draft.changes_anything) return std::nullopt;
    if (draft.changes_anything) {
        for (const SectionDraft::CodeReference& reference : draft.references) {
            const object::Section& section = *image.region_at(reference.address)->section;
            draft.relocations.push_back({reference.offset, symbols.section_symbol(section.index),
                                         relative_relocation(image.architecture(), reference.width),
                                         static_cast<int64_t>(reference.address - section.address)});
        }
        const std::string_view name = format == Format::EhFrame ? ".eh_frame" : ".sframe";
        const object::Section* old = image.elf().find_section(name);
        const uint32_t type = format == Format::Sframe3 ? kSframeSectionType : SHT_PROGBITS;
        const uint32_t index =
            old != nullptr ? old->index
                           : editor.add_section(name, {.type = type, .flags = SHF_ALLOC, .alignment = 8});
        editor.set_contents(index, std::move(draft.bytes));
        symbols.set_relocations(index, name, std::move(draft.relocations));
    }
    symbols.commit();
    return editor.to_bytes();
}

}  // namespace symtype::unwind
