#pragma once

#include "dwarf/options.h"
#include "dwarf/scan.h"
#include "types/definition.h"

namespace symtype::dwarf {

/// The tokens of some names that the filter refused for a function without an address. Headers repeat the
/// same inline functions in every unit, and this spares a look at their text.
class UnwantedNames {
public:
    [[nodiscard]] bool contains(NameId token) const {
        return !recent_.empty() && recent_[slot(token)] == token;
    }
    void insert(NameId token) {
        recent_.resize(size_t{1} << kBits);
        recent_[slot(token)] = token;
    }

private:
    static constexpr unsigned kBits = 15;
    static size_t slot(NameId token) { return index_of(token) * 0x9e3779b1U >> (32 - kBits); }

    std::vector<NameId> recent_;
};

/// Reads the functions and variables that the options want, after link_types(). Each gets one of the unit's
/// symbols, in the same order; its name and type are those that the deduplicator returns for that.
/// Definition::unit is an index in the directory, and Definition::origin one in the result.
///
/// Only the first `own_parts` of the group count: the others joined for their types.
std::vector<Definition> read_definitions(UnitGroup& group, size_t own_parts, const Scan& scan,
                                         StringTokens tokens, const Options& options, UnwantedNames& unwanted,
                                         Unit& unit);

}  // namespace symtype::dwarf
