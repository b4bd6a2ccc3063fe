#include "object/descriptors.h"

#include <algorithm>

#include "object/relocations.h"
#include "object/xcoff/image.h"

namespace symtype::object {

Descriptors::Descriptors(const ElfFile& program) : encoding_(program.encoding()) {
    if (is_xcoff(program)) {
        open_xcoff(program);
        return;
    }
    const Section* section = program.machine() == EM_PPC64 ? program.find_section(".opd") : nullptr;
    if (section == nullptr) return;
    address_ = section->address;
    size_ = section->size;
    if (!program.relocatable()) stored_ = program.contents(*section);
    read_relocations(program, *section);
}

void Descriptors::open_xcoff(const ElfFile& program) {
    SymbolTable(program).for_each_defined(STT_NOTYPE, [&](const Symbol& symbol) {
        if (symbol.name == kTocAnchor) anchor_ = symbol.value;
    });
    const auto data = std::ranges::find_if(program.sections(), [](const Section& section) {
        return section.has_bytes() && section.flags == (SHF_ALLOC | SHF_WRITE);
    });
    if (data == program.sections().end()) return;
    address_ = data->address;
    size_ = data->size;
    stored_ = program.contents(*data);
    zero_is_address_ = true;
}

void Descriptors::read_relocations(const ElfFile& program, const Section& section) {
    const SymbolTable symbols(program);
    for (const Section& table : program.sections()) {
        if (table.type != SHT_RELA ||
            !(program.relocatable() ? table.info == section.index : table.allocated()))
            continue;
        const RelocationTable relocations(program, table);
        for (size_t index = 0; index < relocations.size(); ++index) {
            const Relocation relocation = relocations[index];
            const auto addend = static_cast<uint64_t>(relocation.addend);
            if (!program.relocatable()) {
                // A linker need not store what the loader will overwrite.
                if (relocation.type == R_PPC64_RELATIVE && section.contains(relocation.offset))
                    relocated_[relocation.offset - address_] = {addend, addend};
            } else if (relocation.type == R_PPC64_ADDR64) {
                const Symbol target = symbols.nameless_at(relocation.symbol);
                if (target.in_section())
                    relocated_[relocation.offset] = {target.value + addend, target.address + addend};
            }
        }
    }
}

std::optional<Descriptors::Word> Descriptors::word_at(uint64_t offset) const {
    if (const auto found = relocated_.find(offset); found != relocated_.end()) return found->second;
    if (!fits(offset, encoding_.word_size, stored_.size())) return std::nullopt;
    const uint64_t value = load_sized(stored_.data() + offset, encoding_.word_size, encoding_.order);
    return value != 0 || zero_is_address_ ? std::optional(Word{value, value}) : std::nullopt;
}

std::optional<Descriptor> Descriptors::of(const Symbol& symbol) const {
    if (!is_named_by(symbol)) return std::nullopt;
    const uint64_t offset = symbol.address - address_;
    const std::optional<Word> entry = word_at(offset);
    if (!entry) return std::nullopt;
    const std::optional<Word> toc = word_at(offset + encoding_.word_size);
    return Descriptor{entry->value, entry->address, toc ? std::optional(toc->value) : std::nullopt};
}

}  // namespace symtype::object
