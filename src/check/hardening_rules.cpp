#include <algorithm>

#include "check/rules.h"
#include "object/notes.h"
#include "support/sorting.h"

namespace symtype::check {
namespace {

using code::Routine;

void check_stack_note(const object::ElfFile& elf, std::vector<Finding>& findings) {
    const auto report = [&](const char* text) { findings.push_back({Rule::ExecutableStack, 0, text}); };
    if (elf.relocatable()) {
        const object::Section* note = elf.find_section(".note.GNU-stack");
        if (note == nullptr)
            return report("has no .note.GNU-stack section, so a linker may make the stack executable");
        if ((note->flags & SHF_EXECINSTR) != 0)
            report("its .note.GNU-stack section asks for an executable stack");
        return;
    }
    const std::vector<object::Segment> segments = elf.segments();
    const auto stack = std::ranges::find(segments, uint32_t{PT_GNU_STACK}, &object::Segment::type);
    if (stack == segments.end()) return report("has no GNU_STACK segment, so its stack may be executable");
    if ((stack->flags & PF_X) != 0) report("its GNU_STACK segment asks for an executable stack");
}

/// Whether the property note has the bit for IBT or BTI, which is the lowest on both architectures.
bool claims_landing_pads(const code::Image& image) {
    const uint32_t wanted =
        image.architecture().is_x86() ? GNU_PROPERTY_X86_FEATURE_1_AND : GNU_PROPERTY_AARCH64_FEATURE_1_AND;
    bool claims = false;
    object::for_each_note(image.elf(), "GNU", NT_GNU_PROPERTY_TYPE_0, [&](const Blob& properties) {
        for (Cursor cursor(properties, image.elf().order()); cursor.remaining() >= 8;) {
            const uint32_t type = cursor.u32();
            const uint64_t size = align_up(cursor.u32(), 8);
            Cursor data = cursor.split(std::min<uint64_t>(size, cursor.remaining()));
            if (type == wanted && (data.u32() & 1) != 0) claims = true;
        }
    });
    return claims;
}

/// The functions that an indirect call may enter: those that other files can name, or whose address is taken.
std::vector<size_t> indirect_entries(const unwind::Survey& survey) {
    std::vector<uint64_t> taken;
    for (size_t index = 0; index < survey.routines().size(); ++index) {
        std::ranges::copy(survey.analysis().result(index).taken, std::back_inserter(taken));
    }
    std::ranges::copy(survey.image().pointed_at({0, UINT64_MAX}), std::back_inserter(taken));
    for (const object::Symbol& symbol : survey.image().symbols()) {
        const unsigned visibility = ELF64_ST_VISIBILITY(symbol.other);
        if (symbol.in_section() && symbol.binding != STB_LOCAL &&
            (visibility == STV_DEFAULT || visibility == STV_PROTECTED))
            taken.push_back(symbol.address);
    }
    sort_unique(taken);
    std::vector<size_t> entries;
    for (const uint64_t address : taken) {
        const uint32_t index = survey.routines().index_at(address);
        if (index == code::Routines::kNone || !survey.analysis().stands_alone(index)) continue;
        if (survey.routines()[index].kind == Routine::Kind::Function) entries.push_back(index);
    }
    return entries;
}

}  // namespace

void check_hardening(const unwind::Survey& survey, bool landing_pads_required,
                     std::vector<Finding>& findings) {
    const code::Image& image = survey.image();
    check_stack_note(image.elf(), findings);
    const bool is_x86 = image.architecture().is_x86();
    const bool claims = claims_landing_pads(image);
    const std::vector<size_t> entries = indirect_entries(survey);
    const auto lands = [&](size_t index) {
        const code::Instruction& first = survey.record(index).first_instruction;
        return first.mark == code::Mark::CallLanding;
    };
    // PACIASP is a landing pad too, but is there for its own sake.
    const bool is_prepared =
        image.elf().relocatable() && !entries.empty() && std::ranges::all_of(entries, [&](size_t index) {
            return lands(index) && survey.record(index).first_instruction.effects().empty();
        });
    if (!claims && (landing_pads_required || is_prepared)) {
        findings.push_back(
            {Rule::MissingPropertyNote, 0,
             fmt::format(
                 "has no .note.gnu.property for {0}, which turns {0} off for all that is linked with it",
                 is_x86 ? "IBT" : "BTI")});
    }
    if (!claims && !landing_pads_required) return;
    for (const size_t index : entries) {
        if (lands(index)) continue;
        findings.push_back({is_x86 ? Rule::MissingEndbr : Rule::MissingBti,
                            survey.routines()[index].range.start,
                            fmt::format("may be called indirectly, but does not start with {}",
                                        is_x86 ? "endbr64" : "bti c")});
    }
}

}  // namespace symtype::check
