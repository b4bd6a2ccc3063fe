#pragma once

// The little that types and symbols need of DWARF's expressions, location lists and range lists.

#include <optional>

#include "dwarf/unit_reader.h"
#include "types/definition.h"

namespace symtype::dwarf {

struct StaticLocation {
    uint64_t address = 0;
    bool thread_local_storage = false;  ///< Then the address means nothing.
};

/// Where a variable lives, if that is one fixed place.
std::optional<StaticLocation> static_location(const UnitReader& unit, const Die& variable);

/// A member's offset in bytes, unless it is known only at run time.
std::optional<uint64_t> member_offset(const UnitReader& unit, const Die& member);

/// Where the first of a function's DW_AT_ranges starts. Compilers put the entry there.
std::optional<uint64_t> first_range_start(const UnitReader& unit, const Die& function);

/// The register that a parameter arrives in: that of its first location, or else the first whose value on
/// entry stands for the parameter later. `position` is left zero.
ParameterPlace parameter_place(const UnitReader& unit, const Die& parameter);

}  // namespace symtype::dwarf
