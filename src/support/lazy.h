#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace symtype {

/// A value that the first thread to need it makes. Afterwards it costs one load.
///
/// Unlike std::call_once, values can share a lock, and so guard a common source that is not thread-safe.
template <typename Value>
class Lazy {
public:
    [[nodiscard]] Value* if_made() const { return ready_.load(std::memory_order_acquire); }

    /// `make` returns a unique_ptr, and runs under `mutex`. If it throws, the next call tries again.
    Value& get(auto& mutex, auto make) const {
        if (Value* value = if_made()) [[likely]]
            return *value;
        const std::scoped_lock lock(mutex);
        if (!value_) value_ = make();
        ready_.store(value_.get(), std::memory_order_release);
        return *value_;
    }

private:
    mutable std::unique_ptr<Value> value_;
    mutable std::atomic<Value*> ready_ = nullptr;
};

}  // namespace symtype
