#include "object/symbol_versions.h"

#include "support/cursor.h"

namespace symtype::object {

SymbolVersions::SymbolVersions(const ElfFile& file) : order_(file.order()) {
    const Section* by_symbol = file.find_section_of_type(SHT_GNU_versym);
    const Section* section = file.find_section_of_type(SHT_GNU_verdef);
    if (by_symbol == nullptr || section == nullptr) return;
    by_symbol_ = file.contents(*by_symbol);
    strings_ = file.contents(file.section(section->link));
    const Blob definitions = file.contents(*section);
    // The record is the same in both classes.
    for (uint64_t offset = 0, step = 1; step != 0; offset += step) {
        Cursor record(definitions, order_, offset + offsetof(Elf64_Verdef, vd_flags));
        const bool names_file = (record.u16() & VER_FLG_BASE) != 0;
        const size_t index = record.u16();
        record.skip(offsetof(Elf64_Verdef, vd_aux) - offsetof(Elf64_Verdef, vd_cnt));
        const uint32_t name = Cursor(definitions, order_, offset + record.u32()).u32();
        step = record.u32();
        if (index >= names_.size()) names_.resize(index + 1);
        if (!names_file) names_[index] = strings_.string_at(name);
    }
}

std::string_view SymbolVersions::name(uint32_t symbol) const {
    const size_t index = stored(symbol) & (kHidden - 1U);
    return index < names_.size() ? names_[index] : std::string_view();
}

}  // namespace symtype::object
