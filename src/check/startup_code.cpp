#include "check/startup_code.h"

#include <set>

namespace symtype::check {
namespace {

using code::Routines;

bool is_from_crtbegin(const code::Routine& routine) {
    if (routine.symbol == nullptr) return !routine.sized;
    return routine.symbol->name == "frame_dummy" || routine.symbol->name == "__do_global_dtors_aux";
}

/// It is found by what leads to it, since a stripped file does not name it.
std::set<uint32_t> find_entries(const unwind::Survey& survey) {
    const Routines& routines = survey.routines();
    std::set<uint32_t> entries;
    for (const object::Section& section : survey.image().elf().sections()) {
        if (section.name == ".init" || section.name == ".fini") {
            // On AArch64 they start with a NOP, which passes for padding.
            entries.insert({routines.index_at(section.address), routines.index_at(section.address + 4)});
        }
        if (section.name != ".init_array" && section.name != ".fini_array") continue;
        for (uint64_t at = section.address; section.contains(at); at += 8) {
            const std::optional<uint64_t> pointer = survey.image().read(at, 8);
            if (!pointer) break;
            const code::Routine* routine = routines.at(*pointer);
            if (routine != nullptr && is_from_crtbegin(*routine)) entries.insert(routines.index_at(*pointer));
        }
    }
    entries.erase(Routines::kNone);
    return entries;
}

}  // namespace

void excuse_startup_code(const unwind::Survey& survey, std::vector<Finding>& findings) {
    if (survey.image().elf().relocatable()) return;
    std::set<uint64_t> starts;
    for (const uint32_t entry : find_entries(survey)) {
        starts.insert(survey.routines()[entry].range.start);
        for (const uint64_t callee : survey.analysis().result(entry).callees) starts.insert(callee);
    }
    std::erase_if(findings, [&](const Finding& finding) { return starts.contains(finding.address); });
}

}  // namespace symtype::check
