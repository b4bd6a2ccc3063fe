#include "dwarf/unit_header.h"

#include "support/cursor.h"

namespace symtype::dwarf {
namespace {

constexpr uint32_t kDwarf64Mark = 0xffffffff;
constexpr uint64_t kMaxUnitSize = uint64_t{2} << 30;

void read_fields(Cursor& body, bool old_type_unit, UnitHeader& unit) {
    const uint16_t version = body.u16();
    if (version < 2 || version > 5) fail(unit.describe(0), "DWARF version {} is not supported", version);
    unit.encoding.version = static_cast<uint8_t>(version);
    if (version == 5) {
        const uint8_t type = body.u8();
        unit.type = UnitType{type};
        if (unit.type < UnitType::Compile || unit.type > UnitType::SplitType) {
            fail(unit.describe(0), "unknown unit type {:#x}", type);
        }
        unit.encoding.address_size = body.u8();
        unit.abbrev_offset = body.sized(unit.encoding.offset_size);
    } else {
        unit.type = old_type_unit ? UnitType::Type : UnitType::Compile;
        unit.abbrev_offset = body.sized(unit.encoding.offset_size);
        unit.encoding.address_size = body.u8();
    }
    if (unit.encoding.address_size == 0 || unit.encoding.address_size > 8) {
        fail(unit.describe(0), "corrupt: addresses are {} bytes long", unit.encoding.address_size);
    }
    if (unit.type != UnitType::Compile && unit.type != UnitType::Partial) unit.id = body.u64();
    if (unit.is_type_unit()) unit.type_offset = body.sized(unit.encoding.offset_size);
}

}  // namespace

void read_unit_headers(const DebugFile& file, const DebugFile::UnitSection& section,
                       std::vector<UnitHeader>& out) {
    // Touching a header maps its neighbours too, which would soon be the whole section.
    constexpr uint64_t kEvictEvery = 16 << 20;
    uint64_t evicted = 0;
    for (Cursor cursor(section.contents, file.order()); !cursor.done();) {
        UnitHeader unit;
        unit.file = &file;
        unit.section = &section.contents;
        unit.offset = cursor.offset();
        uint64_t length = cursor.u32();
        if (length == 0) continue;  // padding between contributions
        unit.encoding.order = file.order();
        unit.encoding.offset_size = length == kDwarf64Mark ? 8 : 4;
        if (length == kDwarf64Mark) length = cursor.u64();
        if (length > cursor.remaining()) {
            fail(unit.describe(0), "truncated or corrupt: a unit of {} bytes passes the end of the section",
                 length);
        }
        if (length > kMaxUnitSize) fail(unit.describe(0), "the unit is larger than the limit of 2 GiB");
        Cursor body = cursor.split(length);
        read_fields(body, section.old_type_units, unit);
        unit.size = static_cast<uint32_t>(cursor.offset() - unit.offset);
        unit.header_size = static_cast<uint32_t>(body.offset() - unit.offset);
        if (!body.done()) out.push_back(unit);
        if (unit.offset - evicted > kEvictEvery) {
            section.contents.evict(evicted, unit.offset - evicted);
            evicted = unit.offset;
        }
    }
    if (evicted > 0) section.contents.evict();
}

}  // namespace symtype::dwarf
