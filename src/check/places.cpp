#include "check/places.h"

#include "support/sorting.h"

namespace symtype::check {
namespace {

void add_source_lines(const std::shared_ptr<const object::ElfFile>& debug_file,
                      std::vector<Finding>& findings) {
    const object::ElfFile& elf = *debug_file;
    if (findings.empty() ||
        (elf.find_section(".debug_line") == nullptr && elf.find_section(".zdebug_line") == nullptr))
        return;
    std::vector<uint64_t> addresses(findings.size());
    std::ranges::transform(findings, addresses.begin(), &Finding::address);
    auto lines = dwarf::find_source_lines(dwarf::DebugFile(debug_file), addresses);
    for (size_t index = 0; index < findings.size(); ++index) findings[index].source = std::move(lines[index]);
}

}  // namespace

Place place_of(const unwind::Survey& survey, uint64_t address) {
    const code::Routines& routines = survey.routines();
    const object::Symbol* symbol = routines.data_around(address);
    const code::Routine* routine = routines.around(address);
    if (symbol == nullptr && routine != nullptr) symbol = routine->symbol;
    const code::Image::Region* region = survey.image().region_at(address);
    if (region == nullptr) return {};
    if (routine == nullptr && symbol == nullptr) {
        const auto after = std::ranges::upper_bound(routines.labels(), address, {}, &object::Symbol::address);
        const bool has_label =
            after != routines.labels().begin() && routines.end_of_space(after[-1]->address) > address;
        if (has_label && routines.around(after[-1]->address) == nullptr) symbol = after[-1];
    }
    if (symbol != nullptr) return {symbol->name, address - symbol->address};
    return {region->section->name, address - region->section->address};
}

std::string to_text(const Place& place) {
    return place.offset == 0 ? std::string(place.symbol)
                             : fmt::format("{}+{:#x}", place.symbol, place.offset);
}

void place_findings(const unwind::Survey& survey, const Silencer& silencer, std::vector<Finding>& findings) {
    sort_unique(findings, [](const Finding& finding) {
        return std::tie(finding.address, finding.rule, finding.symbol);
    });
    for (Finding& finding : findings) {
        if (!finding.symbol.empty() || finding.address == 0) continue;
        const Place place = place_of(survey, finding.address);
        finding.symbol = place.symbol;
        finding.offset = place.offset;
    }
    finish_findings(survey.image().debug_file(), silencer, findings);
}

void finish_findings(const std::shared_ptr<const object::ElfFile>& debug_file, const Silencer& silencer,
                     std::vector<Finding>& findings) {
    std::erase_if(findings, [&](const Finding& finding) { return silencer.silences(finding); });
    std::ranges::stable_sort(findings, {}, &Finding::address);
    add_source_lines(debug_file, findings);
}

}  // namespace symtype::check
