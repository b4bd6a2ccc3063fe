#pragma once

#include "types/compare/side.h"

namespace symtype {

/// Positions in two lists of parameters that correspond. One of them is kNone for an addition or a removal.
struct AlignedPair {
    static constexpr uint32_t kNone = UINT32_MAX;

    uint32_t before = kNone;
    uint32_t after = kNone;
};

/// For lists of different lengths: the most likely places of the insertions or removals, by types and names.
std::vector<AlignedPair> align_parameters(Side& before, Members old_list, Side& after, Members new_list);

}  // namespace symtype
