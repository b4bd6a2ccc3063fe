#pragma once

#include <map>

#include "dwarf/debug_file.h"

namespace symtype::dwarf {

/// For those of the addresses that .debug_aranges lists, the offset of their unit. gcc lists all code there.
std::multimap<uint64_t, uint64_t> find_units_of(const DebugFile& file, std::span<const uint64_t> addresses);

}  // namespace symtype::dwarf
