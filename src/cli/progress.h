#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace symtype::cli {

/// A line on standard error that shows how far long work has come, and vanishes afterwards.
/// It shows only on a terminal, and only once the work has taken long enough to notice. Thread-safe.
class Progress {
public:
    explicit Progress(std::string activity);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    void update(uint64_t done_bytes, uint64_t total_bytes);

private:
    using Clock = std::chrono::steady_clock;

    std::string activity_;
    bool on_terminal_;
    std::mutex mutex_;
    Clock::time_point next_update_;
    bool shown_ = false;
};

}  // namespace symtype::cli
