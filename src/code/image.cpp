#include "code/image.h"

#include <algorithm>

#include "code/relocation.h"
#include "object/relocations.h"
#include "support/sorting.h"

namespace symtype::code {
namespace {

using object::Section;

constexpr uint64_t kExternalSpacing = 16;

bool is_linker_stubs(std::string_view name) { return name.starts_with(".plt") || name == ".iplt"; }

/// Sections that list code without anything jumping through them.
bool describes_code(std::string_view name) {
    return name == ".eh_frame" || name == ".sframe" || name == "__patchable_function_entries" ||
           name == "__mcount_loc";
}

}  // namespace

Image::Image(std::shared_ptr<const object::ElfFile> elf, std::shared_ptr<const object::ElfFile> debug_file)
    : elf_(std::move(elf)),
      debug_file_(debug_file ? std::move(debug_file) : elf_),
      architecture_(Architecture::of(elf_->machine())) {
    if (architecture_ == nullptr || !elf_->encoding().wide()) {
        fail(elf_->name(), "has {}-bit code for ELF machine {}; only x86-64 and AArch64 can be analysed",
             elf_->encoding().word_size * 8, elf_->machine());
    }
    if (elf_->sections().empty()) fail(elf_->name(), "has no section headers, so its code cannot be found");
    read_symbols();
    read_regions();
    if (!elf_->relocatable()) read_dynamic_pointers();
    sort_unique(boundaries_);
    sort_unique(pointed_at_);
}

void Image::read_symbols() {
    const bool borrows = !elf_->relocatable() && elf_->find_section_of_type(SHT_SYMTAB) == nullptr &&
                         debug_file_->find_section_of_type(SHT_SYMTAB) != nullptr;
    const object::ElfFile& owner = borrows ? *debug_file_ : *elf_;
    const object::SymbolTable table(owner);
    if (elf_->relocatable()) {
        first_external_ = 0;
        for (const Section& section : elf_->sections())
            first_external_ = std::max(first_external_, section.address + section.size);
        first_external_ = align_up(first_external_, 4096) + 4096;
    }
    has_local_symbols_ = owner.find_section_of_type(SHT_SYMTAB) != nullptr;
    symbols_.reserve(table.size());
    for (uint32_t index = 0; index < table.size(); ++index) {
        object::Symbol& symbol = symbols_.emplace_back(table.at(index));
        if (symbol.in_section()) {
            boundaries_.push_back(symbol.address);
        } else if (elf_->relocatable() && index != 0 && symbol.section != object::Symbol::kAbsolute) {
            symbol.address = first_external_ + index * kExternalSpacing;
        }
    }
}

void Image::read_regions() {
    std::vector<const Section*> tables(elf_->sections().size());
    for (const Section& section : elf_->sections()) {
        if (elf_->relocatable() && section.type == SHT_RELA)
            tables[elf_->section(section.info).index] = &section;
    }
    std::vector<Reference> references;
    for (const Section& section : elf_->sections()) {
        const bool executable = (section.flags & SHF_EXECINSTR) != 0;
        if (executable && section.type == SHT_NOBITS && section.size != 0 && !elf_->relocatable()) {
            fail(elf_->name(), "holds debug information but no code; give the file that it belongs to");
        }
        if (!section.allocated() || !section.has_bytes() ||
            (section.size == 0 && !(executable && elf_->relocatable())))
            continue;
        const Section* table = tables[section.index];
        const size_t first = references.size();
        regions_.push_back(
            {&section, table != nullptr ? relocate(section, *table, references) : elf_->contents(section),
             executable && !is_linker_stubs(section.name)});
        if (describes_code(section.name)) references.resize(first);
    }
    std::ranges::sort(regions_, {}, [](const Region& region) { return region.section->address; });
    for (const Reference& reference : references) {
        if (reference.target < first_external_) boundaries_.push_back(reference.target);
        if (reference.is_pointer && !code_at(reference.target).empty())
            pointed_at_.push_back(reference.target);
    }
}

Blob Image::relocate(const Section& section, const Section& table, std::vector<Reference>& references) const {
    const Blob stored = elf_->contents(section);
    const object::RelocationTable relocations(*elf_, table);
    const bool is_code = (section.flags & SHF_EXECINSTR) != 0;
    return Blob::make(stored.origin(), stored.size(), [&](std::span<uint8_t> bytes) {
        std::ranges::copy(stored.bytes(), bytes.begin());
        for (size_t index = 0; index < relocations.size(); ++index) {
            const object::Relocation relocation = relocations[index];
            const RelocationRule rule = relocation_rule(elf_->machine(), relocation.type);
            if (relocation.symbol >= symbols_.size() || !fits(relocation.offset, rule.size, bytes.size())) {
                fail(relocations.records().origin().describe(),
                     "relocation {} lies outside its section, or names no symbol", index);
            }
            if (rule.form == RelocationForm::Ignored) continue;
            const uint64_t symbol = rule.through_got ? first_external_ : symbols_[relocation.symbol].address;
            const uint64_t target = symbol + static_cast<uint64_t>(relocation.addend);
            apply_relocation(rule, bytes.data() + relocation.offset, section.address + relocation.offset,
                             target, elf_->order());
            const bool is_relative = rule.form == RelocationForm::Relative;
            // In x86 code, an operand counts from the end of the instruction.
            if (is_code || !is_relative)
                references.push_back({is_relative ? target + 4 : target, rule.size == 8});
        }
    });
}

void Image::read_dynamic_pointers() {
    const uint32_t relative = architecture_->is_x86() ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
    for (const Section& section : elf_->sections()) {
        if (section.type != SHT_RELA || !section.allocated()) continue;
        const object::RelocationTable relocations(*elf_, section);
        for (size_t index = 0; index < relocations.size(); ++index) {
            const object::Relocation relocation = relocations[index];
            if (relocation.type != relative) continue;
            const auto target = static_cast<uint64_t>(relocation.addend);
            dynamic_pointers_.emplace_back(relocation.offset, target);
            (code_at(target).empty() ? boundaries_ : pointed_at_).push_back(target);
        }
    }
    std::ranges::sort(dynamic_pointers_);
}

std::string_view Image::external_name(uint64_t address) const {
    const uint64_t index = (address - first_external_) / kExternalSpacing;
    return address >= first_external_ && index < symbols_.size() ? symbols_[index].name : std::string_view();
}

const Image::Region* Image::region_at(uint64_t address) const {
    const auto after = std::ranges::upper_bound(regions_, address, {},
                                                [](const Region& region) { return region.section->address; });
    return after != regions_.begin() && after[-1].range().contains(address) ? &after[-1] : nullptr;
}

Bytes Image::code_at(uint64_t address) const {
    if (address >= first_external_) return {};
    const Region* region = region_at(address);
    if (region == nullptr || !region->is_code) return {};
    return region->contents.bytes().subspan(address - region->section->address);
}

bool Image::touches_code(uint64_t address) const {
    const auto after = std::ranges::upper_bound(regions_, address, {},
                                                [](const Region& region) { return region.section->address; });
    return after != regions_.begin() && after[-1].is_code && address <= after[-1].range().end;
}

std::optional<uint64_t> Image::read(uint64_t address, unsigned width) const {
    const auto pointer = std::ranges::lower_bound(dynamic_pointers_, std::pair(address, uint64_t{0}));
    if (pointer != dynamic_pointers_.end() && pointer->first == address && width == 8) return pointer->second;
    const Region* region = region_at(address);
    if (region == nullptr || width > region->range().end - address) return std::nullopt;
    return load_sized(region->contents.data() + (address - region->section->address), width, elf_->order());
}

Blob Image::contents(const Section& section) const {
    const Region* region = region_at(section.address);
    if (region != nullptr && region->section == &section) return region->contents;
    std::vector<Reference> unused;
    for (const Section& table : elf_->sections()) {
        if (elf_->relocatable() && table.type == SHT_RELA && table.info == section.index)
            return relocate(section, table, unused);
    }
    return elf_->contents(section);
}

uint64_t Image::next_boundary(uint64_t address) const {
    const auto next = std::ranges::upper_bound(boundaries_, address);
    return next == boundaries_.end() ? UINT64_MAX : *next;
}

std::span<const uint64_t> Image::pointed_at(Range range) const {
    return {std::ranges::lower_bound(pointed_at_, range.start),
            std::ranges::lower_bound(pointed_at_, range.end)};
}

}  // namespace symtype::code
