#include "dwarf/debug_file.h"

#include <algorithm>

#include "object/xcoff/image.h"
#include "support/parallel.h"

namespace symtype::dwarf {
namespace {

constexpr auto kSectionNames =
    std::to_array<std::string_view>({"abbrev", "str", "line_str", "str_offsets", "addr", "loc", "loclists",
                                     "ranges", "rnglists", "line", "aranges", "cu_index", "tu_index"});

struct SectionName {
    std::string_view stem;  ///< Empty if it is not a DWARF section.
    bool split = false;
};

SectionName parse_name(const object::Section& section) {
    // gcc's slim LTO objects keep their types under the last prefix.
    for (const std::string_view prefix : {".debug_", ".zdebug_", ".gnu.debuglto_.debug_"}) {
        if (!section.name.starts_with(prefix) || !section.has_bytes()) continue;
        const std::string_view stem = section.name.substr(prefix.size());
        if (stem.ends_with(".dwo")) return {stem.substr(0, stem.size() - 4), true};
        return {stem, stem.ends_with("u_index")};
    }
    return {};
}

bool holds_units(SectionName name) { return name.stem == "info" || name.stem == "types"; }

}  // namespace

uint64_t DebugFile::stored_unit_bytes(const object::ElfFile& elf) {
    constexpr uint64_t kTypicalCompression = 3;
    uint64_t total = 0;
    for (const object::Section& section : elf.sections()) {
        if (!holds_units(parse_name(section))) continue;
        total += section.size * ((section.flags & SHF_COMPRESSED) != 0 ? kTypicalCompression : 1);
    }
    return total;
}

DebugFile::DebugFile(std::shared_ptr<const object::ElfFile> elf, bool split)
    : elf_(std::move(elf)), relocator_(*elf_), split_(split) {
    const bool has_final_dwarf = elf_->find_section(".debug_info") != nullptr;
    for (const object::Section& section : elf_->sections()) {
        has_thread_locals_ |= (section.flags & SHF_TLS) != 0;
        const SectionName name = parse_name(section);
        if (name.split != split || (has_final_dwarf && section.name.starts_with(".gnu.debuglto_"))) continue;
        if (holds_units(name)) unit_sections_.push_back(&section);
        const auto* found = std::ranges::find(kSectionNames, name.stem);
        if (found != kSectionNames.end()) {
            sections_[static_cast<size_t>(found - kSectionNames.begin())].header = &section;
        }
    }
}

const Blob& DebugFile::section(SectionId id) const {
    LazySection& section = sections_[static_cast<size_t>(id)];
    if (section.loaded.load(std::memory_order_acquire)) return section.contents;
    const std::lock_guard lock(section.mutex);
    if (section.loaded) return section.contents;
    if (section.header == nullptr) {
        const std::string name =
            fmt::format(".debug_{}{}", kSectionNames[static_cast<size_t>(id)], split_ ? ".dwo" : "");
        section.contents = elf_->image().slice(0, 0, {elf_->name(), name});
    } else if (id == SectionId::Loclists) {
        // Only the expressions are read, and these lists can be walked without their many relocations.
        section.contents = elf_->contents(*section.header);
    } else {
        section.contents = relocator_.contents(*section.header);
    }
    section.loaded.store(true, std::memory_order_release);
    return section.contents;
}

std::vector<DebugFile::UnitSection> DebugFile::load_unit_sections(unsigned workers) const {
    // A second thread can meanwhile decompress what every unit needs.
    constexpr std::array kAlwaysNeeded = {SectionId::Str, SectionId::Abbrev};
    std::vector<UnitSection> loaded(unit_sections_.size());
    parallel_for(loaded.size() + kAlwaysNeeded.size(), workers, [&](size_t index, unsigned) {
        if (index >= loaded.size()) {
            static_cast<void>(section(kAlwaysNeeded[index - loaded.size()]));
        } else {
            const object::Section& header = *unit_sections_[index];
            loaded[index] = {relocator_.contents(header), parse_name(header).stem == "types"};
        }
    });
    return loaded;
}

bool DebugFile::may_have_unplaced_thread_locals() const {
    return (elf_->machine() == EM_AARCH64 || object::is_xcoff(*elf_)) && (split_ || has_thread_locals_);
}

bool DebugFile::has_merged_strings() const {
    const object::Section* strings = sections_[static_cast<size_t>(SectionId::Str)].header;
    return strings != nullptr && !elf_->relocatable() && (strings->flags & SHF_MERGE) != 0;
}

void DebugFile::evict_side_tables() const {
    for (const SectionId id : {SectionId::Abbrev, SectionId::StrOffsets, SectionId::Addr, SectionId::Loc,
                               SectionId::Loclists, SectionId::Ranges, SectionId::Rnglists}) {
        const LazySection& section = sections_[static_cast<size_t>(id)];
        if (section.loaded) section.contents.evict();
    }
}

}  // namespace symtype::dwarf
