#pragma once

#include <set>

#include "dwarf/unit_reader.h"

namespace symtype::dwarf {

/// Tells by a search for a few bytes that a unit is of no interest, which is many times faster than a scan.
class UnitFilter {
public:
    /// Passes the units that hold one of the addresses as it is, and so misses those that encode it another
    /// way.
    static UnitFilter for_addresses(const DebugFile& file, std::vector<uint64_t> addresses);
    /// Passes every unit in which an entry may have this qualified name. Nothing if the name could stand at
    /// so many places of the file's strings that the search would not pay.
    static std::optional<UnitFilter> for_name(const DebugFile& file, std::string_view name);

    /// A skeleton passes if its split unit may. `scratch` gets the abbreviation of the unit's root.
    [[nodiscard]] bool passes(const UnitHeader& unit, AbbreviationTable& scratch,
                              const DebugFile* supplement) const;

private:
    [[nodiscard]] bool has_address(const UnitReader& unit) const;
    [[nodiscard]] bool has_name(const UnitReader& unit) const;

    std::vector<uint64_t> numbers_;  ///< The addresses, or the name's offsets among the strings.
    const DebugFile* file_ = nullptr;
    std::string inline_name_;          ///< Empty for addresses.
    std::set<uint64_t> listed_units_;  ///< Their offsets, if the file lists one for each address.
};

}  // namespace symtype::dwarf
