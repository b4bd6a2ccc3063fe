#include "dwarf/address_ranges.h"

#include "support/cursor.h"

namespace symtype::dwarf {

std::multimap<uint64_t, uint64_t> find_units_of(const DebugFile& file, std::span<const uint64_t> addresses) {
    constexpr uint64_t kHeaderSize = 12;
    std::multimap<uint64_t, uint64_t> units;
    // The section only spares a search, so the reading ends quietly at what is unusual, such as 64-bit DWARF.
    for (Cursor sets(file.section(SectionId::Aranges), file.order()); sets.remaining() >= kHeaderSize;) {
        const uint32_t length = sets.u32();
        if (length < kHeaderSize || length > sets.remaining()) break;
        Cursor set = sets.split(length);
        const uint16_t version = set.u16();
        const uint32_t unit = set.u32();
        const size_t width = set.u8();
        if (version != 2 || (width != 4 && width != 8) || set.u8() != 0) break;
        set.skip(align_up(kHeaderSize, 2 * width) - kHeaderSize);
        while (set.remaining() >= 2 * width) {
            const uint64_t start = set.sized(width);
            const uint64_t size = set.sized(width);
            for (const uint64_t address : addresses) {
                // Code that the linker dropped is listed at zero.
                if (start != 0 && address - start < size) units.emplace(address, unit);
            }
        }
    }
    return units;
}

}  // namespace symtype::dwarf
