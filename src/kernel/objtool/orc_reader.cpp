#include "kernel/objtool/orc_reader.h"

#include <algorithm>

#include "kernel/objtool/symbols.h"
#include "support/printable.h"

namespace symtype::objtool {

std::string to_text(const OrcRow& row) {
    const OrcEntry& entry = row.entry;
    return fmt::format("{}{}{:x}:type:{} sp:{} bp:{} signal:{:d}", printable(row.section),
                       row.section.empty() ? "" : "+", row.address, name_of(entry.type),
                       to_text(entry.sp_base, entry.sp_offset), to_text(entry.bp_base, entry.bp_offset),
                       entry.is_signal);
}

const Dialect& dialect_of_tables(const object::ElfFile& elf, const Dialect* chosen) {
    if (elf.machine() != EM_X86_64) fail(elf.name(), "is not for x86-64, so it has no ORC that can be read");
    if (chosen != nullptr) {
        refuse_other_dialect(elf, *chosen);
        return *chosen;
    }
    const Dialect* shown = dialect_shown_by(elf);
    if (shown != nullptr) return *shown;
    if (elf.find_section(kOrcEntries) == nullptr) return all_dialects().back();  // for read_orc() to say so
    fail(elf.name(),
         "has no .orc_header that is known, to say how its registers are numbered; name the kernel with "
         "--kernel");
}

void read_orc(const object::ElfFile& elf, const Dialect& dialect,
              const std::function<void(const OrcRow&)>& visit) {
    const object::Section* entries_header = elf.find_section(kOrcEntries);
    const object::Section* places_header = elf.find_section(kOrcPlaces);
    if (entries_header == nullptr || places_header == nullptr || !entries_header->has_bytes())
        fail(elf.name(), "has no ORC tables ({} and {})", kOrcEntries, kOrcPlaces);
    const Blob entries = elf.contents(*entries_header);
    const Blob places = elf.contents(*places_header);
    const size_t count = places.size() / 4;
    if (entries.size() != count * OrcEntry::kSize)
        fail(entries.origin().describe(), "corrupt: it has {} bytes for {} places", entries.size(), count);

    const Symbols symbols(elf, {&dialect});
    const std::vector<Relocation> relocations =
        elf.relocatable() ? symbols.relocations_of(places_header->index) : std::vector<Relocation>();
    const auto place_of = [&](size_t index) -> Location {
        if (elf.relocatable()) {
            const Relocation* relocation = relocation_at(relocations, 4 * index);
            if (relocation == nullptr)
                fail(places.origin().describe(4 * index), "corrupt: it has no relocation");
            return symbols.target_of(*relocation);
        }
        const int64_t distance =
            sign_extend(load<uint32_t>(places.data() + 4 * index, ByteOrder::Little), 32);
        const uint64_t address = places_header->address + 4 * index + static_cast<uint64_t>(distance);
        const auto section = std::ranges::find_if(elf.sections(), [&](const object::Section& each) {
            return each.allocated() && each.contains(address);
        });
        return {section == elf.sections().end() ? 0 : section->index, address};
    };

    for (size_t index = 0; index < count; ++index) {
        const std::optional<OrcEntry> entry = decode_entry(entries.data() + index * OrcEntry::kSize, dialect);
        if (!entry)
            fail(entries.origin().describe(index * OrcEntry::kSize), "this is no ORC entry of Linux {}",
                 dialect.name);
        const Location place = place_of(index);
        OrcRow row{.section = elf.relocatable() ? elf.section(place.section).name : "",
                   .address = place.offset,
                   .entry = *entry};
        if (const SymbolId id = symbols.covering(place)) {
            row.symbol = symbols[id].name;
            row.offset = place.offset - symbols[id].value;
        }
        visit(row);
    }
}

}  // namespace symtype::objtool
