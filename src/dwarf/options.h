#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "dwarf/languages.h"
#include "object/debug_files.h"
#include "types/type.h"

namespace symtype::dwarf {

/// What a filter may know of a function or variable before its type is read.
struct Candidate {
    Kind kind;
    std::string_view name;
    std::string_view linkage_name;
    std::optional<uint64_t> address;
    bool in_function = false;
};

/// Asks only for the types of one name, with their layouts. Other types may then be missing, or mere
/// forwards. If no type has the name, all is read.
struct LayoutQuery {
    std::string name;
    std::optional<Kind> tag;
    /// No unit is read after one that has the whole layout. It needs a single worker.
    bool only_first = false;
    /// False if other files may define what this one declares. Then nothing is left out of a unit.
    bool file_is_alone = true;
};

struct Options {
    /// Null to read units of every language.
    std::function<bool(Language)> wants_language;
    /// Which functions and variables to return. Called from several threads; null for none.
    std::function<bool(const Candidate&)> wants_definition;
    /// If there are any, only the units that hold one of these addresses as it is are read. That is a fast
    /// guess at where something is defined, which misses those that encode it another way.
    std::vector<uint64_t> only_units_with_addresses;
    std::optional<LayoutQuery> layouts;
    /// Fill Definition::parameters.
    bool parameter_places = false;
    /// Give an address also to functions whose code is in several ranges.
    bool scattered_addresses = true;
    /// Told of each stretch of DWARF that is done. Called from several threads.
    std::function<void(uint64_t bytes)> on_progress;
    object::DebugFileFinder finder;
};

}  // namespace symtype::dwarf
