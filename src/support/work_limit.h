#pragma once

#include "support/error.h"

namespace symtype {

/// Bounds a search that is linear for real input, and that many namesakes would make quadratic.
class WorkLimit {
public:
    /// `items` is the size of the input. `cause` starts a sentence that goes on with "that the limit".
    WorkLimit(std::string place, std::string cause, uint64_t items)
        : place_(std::move(place)), cause_(std::move(cause)), limit_(kFreeSteps + kStepsPerItem * items) {}

    /// A step is a few nanoseconds of work.
    void spend(uint64_t steps) {
        if ((spent_ += steps) > limit_) [[unlikely]]
            fail(place_, "{} that the limit of {} steps is passed", cause_, limit_);
    }

private:
    static constexpr uint64_t kFreeSteps = 1U << 26;
    static constexpr uint64_t kStepsPerItem = 64;

    std::string place_;
    std::string cause_;
    uint64_t limit_;
    uint64_t spent_ = 0;
};

}  // namespace symtype
