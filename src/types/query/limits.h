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

    /// Counts one node that is visited at this depth, and for which so many bytes are read or kept. A deep
    /// node counts for more, since it has a long path or indentation.
    void step(TypeId id, size_t depth, size_t bytes = 0) {
        if (depth > kMaxDepth) [[unlikely]]
            fail(place_, "type {} is part of a loop, or nested deeper than the limit of {}", index_of(id),
                 kMaxDepth);
        steps_ += 1 + depth / 8 + bytes / 32;
        if (steps_ > kMaxSteps) [[unlikely]]
            fail(place_, "type {} is part of one that unfolds past the limit of {} nodes", index_of(id),
                 kMaxSteps);
    }
    void restart() { steps_ = 0; }

private:
    std::string_view place_;
    size_t steps_ = 0;
};

}  // namespace symtype
