#include "dwarf/unit_directory.h"

#include <algorithm>

namespace symtype::dwarf {

UnitDirectory::Range UnitDirectory::add(std::shared_ptr<const DebugFile> file, unsigned workers) {
    const DebugFile& added = *file;
    files_.push_back({std::move(file), added.load_unit_sections(workers)});
    const uint32_t first = size();
    for (const DebugFile::UnitSection& section : files_.back().sections) {
        const uint32_t section_first = size();
        read_unit_headers(added, section, units_);
        for (uint32_t index = section_first; index < size(); ++index) {
            if (units_[index].is_type_unit()) {
                type_units_.try_emplace({&added, units_[index].id}, index);
            } else {
                main_sections_.try_emplace(&added, Range{section_first, size()});
            }
        }
    }
    return {first, size()};
}

UnitDirectory::Range UnitDirectory::add_supplement(std::shared_ptr<const DebugFile> file, unsigned workers) {
    supplement_ = file.get();
    return add(std::move(file), workers);
}

EntryAddress UnitDirectory::find_at(const UnitHeader& from, const DebugFile* file, uint64_t offset) const {
    if (const auto main = main_sections_.find(file); main != main_sections_.end()) {
        const auto first = units_.begin() + main->second.first;
        const auto after = std::ranges::upper_bound(first, units_.begin() + main->second.end, offset, {},
                                                    &UnitHeader::offset);
        if (after != first && offset - after[-1].offset < after[-1].size) {
            return {static_cast<uint32_t>(after - 1 - units_.begin()), offset - after[-1].offset};
        }
    }
    fail(from.describe(0), "corrupt: this unit refers to offset {:#x} of {}, where there is no unit", offset,
         file->elf().name());
}

EntryAddress UnitDirectory::find_in_section(const UnitHeader& from, uint64_t offset) const {
    return find_at(from, from.file, offset);
}

EntryAddress UnitDirectory::find_in_supplement(const UnitHeader& from, uint64_t offset) const {
    if (supplement_ == nullptr)
        fail(from.describe(0), "this unit refers to a supplementary file, but none is named");
    return find_at(from, supplement_, offset);
}

EntryAddress UnitDirectory::find_by_signature(const UnitHeader& from, uint64_t signature) const {
    const auto found = type_units_.find({from.file, signature});
    if (found == type_units_.end()) {
        fail(from.describe(0), "this unit refers to the type unit {:#018x}, which is missing", signature);
    }
    return {found->second, units_[found->second].type_offset};
}

}  // namespace symtype::dwarf
