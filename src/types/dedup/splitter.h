#pragma once

#include "types/dedup/partition.h"

namespace symtype::dedup {

/// What some instances of one shape refer to at its ambiguous leaves.
struct Signature {
    ClassId group = kForward;  ///< The class that these instances are in.
    std::vector<ClassId> values;
};

/// Moves signatures of one shape down into variants, until the signatures at and below each class that keeps
/// one are all compatible with it. `signatures` are distinct, and in input order.
///
/// Returns, for each class that has signatures at or below it, all that it and its ancestors know.
std::vector<Signature> split_conflicts(ClassTree& classes, TypeId shape, std::span<Signature> signatures);

}  // namespace symtype::dedup
