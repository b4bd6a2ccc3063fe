#include "cli/progress.h"

#include <algorithm>
#include <fmt/format.h>
#include <unistd.h>

namespace symtype::cli {
namespace {

using namespace std::chrono_literals;

void show(const std::string& line) {
    static_cast<void>(std::fputs(("\r" + line + "\033[K").c_str(), stderr));
}

}  // namespace

Progress::Progress(std::string activity)
    : activity_(std::move(activity)),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_update_(Clock::now() + 300ms) {}

Progress::~Progress() {
    if (shown_) show("");
}

void Progress::update(uint64_t done_bytes, uint64_t total_bytes) {
    if (!on_terminal_) return;
    const std::lock_guard lock(mutex_);
    if (Clock::now() < next_update_) return;
    next_update_ = Clock::now() + 100ms;
    shown_ = true;
    total_bytes =
        std::max({total_bytes, done_bytes, uint64_t{1}});  // the total is a guess for compressed files
    show(fmt::format("{}: {}% ({} of {} MB)", activity_, done_bytes * 100 / total_bytes, done_bytes / 1000000,
                     total_bytes / 1000000));
}

}  // namespace symtype::cli
