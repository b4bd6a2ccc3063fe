#pragma once

#include "support/error.h"
#include "types/type.h"

namespace symtype {

/// Bounds a walk that unfolds one type, which corrupt input can make endless or exponentially long.
/// Such a walk may recurse, since the depth that it can reach is fixed here.
class UnfoldingLimit {
public:
    static constexpr unsigned kMaxDepth = 256;
    static constexpr unsigned kMaxSteps = 1U << 22;

    /// `place` names the file in errors, and must outlive this.
    explicit UnfoldingLimit(std::string_view place) : place_(place) {}

    /// Counts one node that is visited at this depth.
    void step(TypeId id, size_t depth) {
        if (depth > kMaxDepth) [[unlikely]]
            fail(place_, "type {} is part of a loop, or nested deeper than the limit of {}", index_of(id),
                 kMaxDepth);
        if (++steps_ > kMaxSteps) [[unlikely]]
            fail(place_, "type {} is part of one that unfolds past the limit of {} nodes", index_of(id),
                 kMaxSteps);
    }
    void restart() { steps_ = 0; }

private:
    std::string_view place_;
    unsigned steps_ = 0;
};

}  // namespace symtype
