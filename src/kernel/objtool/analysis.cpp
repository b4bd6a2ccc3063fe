#include "kernel/objtool/analysis.h"

namespace symtype::objtool {

Analysis::Analysis(const object::ElfFile& file, const Options& chosen)
    : elf(file),
      options(chosen),
      dialect(*chosen.kernel.dialect),
      symbols(file, chosen.kernel),
      code(file, symbols, chosen),
      allows_unreachable(chosen.allow_unreachable),
      is_linked(chosen.linked || symbols.has_many_files()) {}

Index Analysis::successor_in_group(Index index) const {
    const Group& group = groups[group_numbers.at(index)];
    if (index == group.last) return code.after(groups[group.site].last);
    return code[index].end() >= code[group.last].offset ? group.last : code.after(index);
}

std::pair<std::string_view, uint64_t> Analysis::name_of(Location place) const {
    SymbolId id = symbols.covering(place);
    if (id == 0 && code.section(place.section) != nullptr) id = symbols.starting_at(place);
    if (id != 0) return {symbols[id].name, place.offset - symbols[id].value};
    return {place.section < elf.sections().size() ? elf.section(place.section).name : "", place.offset};
}

std::string Analysis::describe(Location place) const {
    const auto [name, offset] = name_of(place);
    return fmt::format("{}+{:#x}", name, offset);
}

void Analysis::report(check::Rule rule, Location place, std::string text) {
    const auto [name, offset] = name_of(place);
    findings.push_back({rule, elf.section(place.section).address + place.offset, std::move(text),
                        std::string(name), offset});
}

void Analysis::report(check::Rule rule, const Line& line, std::string text) {
    if (line.symbol == 0 || reported_.insert(line.symbol).second) report(rule, line.place(), std::move(text));
}

void Analysis::refuse(Location place, std::string_view cause) const {
    fail(elf.name(), "{}: {}", describe(place), cause);
}

RecordTable::RecordTable(const Analysis& analysis, std::string_view name, size_t record_size)
    : analysis_(&analysis), record_size_(record_size) {
    const object::Section* section = analysis.elf.find_section(name);
    if (section == nullptr) return;
    bytes_ = analysis.elf.contents(*section);
    relocations_ = analysis.symbols.relocations_of(section->index);
    if (bytes_.size() % record_size != 0)
        refuse(size(), fmt::format("the last record has less than {} bytes", record_size));
}

const Relocation& RecordTable::relocation(size_t record, size_t field) const {
    const Relocation* found = relocation_at(relocations_, record * record_size_ + field);
    if (found == nullptr) refuse(record, "an address in this record has no relocation");
    return *found;
}

Index RecordTable::instruction(size_t record, size_t field) const {
    const Location place = analysis_->symbols.target_of(relocation(record, field));
    const Index index = analysis_->code.at(place);
    if (index == 0) refuse(record, fmt::format("no instruction starts at {}", analysis_->describe(place)));
    return index;
}

void RecordTable::refuse(size_t record, std::string_view cause) const {
    fail(bytes_.origin().describe(record * record_size_), "{}", cause);
}

}  // namespace symtype::objtool
