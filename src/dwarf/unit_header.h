#pragma once

#include <vector>

#include "dwarf/constants.h"
#include "dwarf/debug_file.h"

namespace symtype::dwarf {

/// What decides how many bytes an attribute takes.
struct Encoding {
    uint8_t version = 0;
    uint8_t address_size = 0;
    uint8_t offset_size = 0;
    ByteOrder order = kHostOrder;

    bool operator==(const Encoding&) const = default;
};

/// Where a unit's share of other sections starts.
struct Bases {
    uint64_t str_offsets = 0;
    uint64_t addr = 0;
    uint64_t loclists = 0;
    uint64_t rnglists = 0;
    uint64_t low_pc = 0;
};

struct UnitHeader {
    const DebugFile* file = nullptr;
    const Blob* section = nullptr;
    uint64_t offset = 0;  ///< Of the header, in its section.
    uint32_t size = 0;    ///< With the header.
    uint32_t header_size = 0;
    Encoding encoding;
    UnitType type = UnitType::Compile;
    uint64_t abbrev_offset = 0;
    uint64_t id = 0;  ///< A type unit's signature, or the id that pairs a split unit with its skeleton.
    uint64_t type_offset = 0;  ///< In a type unit.

    /// For a split unit: the file of its skeleton, which holds its addresses, and the bases that the skeleton
    /// and a package's index give it.
    const DebugFile* skeleton_file = nullptr;
    Bases inherited;

    [[nodiscard]] bool is_type_unit() const { return type == UnitType::Type || type == UnitType::SplitType; }
    [[nodiscard]] const uint8_t* data() const { return section->data() + offset; }
    /// Names a place in the unit, for errors.
    [[nodiscard]] std::string describe(uint64_t offset_in_unit) const {
        return section->origin().describe(offset + offset_in_unit);
    }
};

/// Appends the headers of a section's units. The file and the section must outlive them.
void read_unit_headers(const DebugFile& file, const DebugFile::UnitSection& section,
                       std::vector<UnitHeader>& out);

}  // namespace symtype::dwarf
