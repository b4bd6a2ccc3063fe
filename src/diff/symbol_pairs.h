#pragma once

#include "diff/interface.h"
#include "types/compare/comparison.h"

namespace symtype::diff {

/// What came of pairing the symbols of two files, apart from what their types will show.
struct SymbolPairs {
    /// Symbols that were added or removed, and changes to those that have a type on one side or on none.
    std::vector<Finding> findings;
    uint32_t compared = 0;
    /// In both files, but with a type in neither, or not to be told from their namesakes.
    uint32_t unchecked = 0;
    NameSet found;                   ///< Of the scope's names.
    std::deque<std::string> titles;  ///< They must outlive the comparison.
};

/// Adds each pair of typed symbols to the comparison. With `exports_only`, private symbols count as absent.
SymbolPairs pair_symbols(Interface& before, Interface& after, const Scope& scope, bool exports_only,
                         Comparison& comparison);

}  // namespace symtype::diff
