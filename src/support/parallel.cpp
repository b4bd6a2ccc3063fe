#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <sched.h>
#include <system_error>
#include <thread>
#include <vector>

namespace symtype {

unsigned available_processors() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::thread::hardware_concurrency();
    return static_cast<unsigned>(CPU_COUNT(&allowed));
}

void parallel_for(size_t count, unsigned workers, const std::function<void(size_t, unsigned)>& task) {
    std::atomic<size_t> next = 0;
    std::mutex failure_mutex;
    std::exception_ptr failure;
    size_t failed_index = count;
    const auto work = [&](unsigned worker) {
        for (size_t index = next++; index < count; index = next++) {
            try {
                task(index, worker);
            } catch (...) {
                next = count;  // all lower indices are already taken, and will finish
                const std::lock_guard lock(failure_mutex);
                if (index < failed_index) {
                    failed_index = index;
                    failure = std::current_exception();
                }
            }
        }
    };
    {
        std::vector<std::jthread> threads;
        for (unsigned worker = 1; worker < std::min<size_t>(workers, count); ++worker) {
            try {
                threads.emplace_back(work, worker);
            } catch (const std::system_error&) {
                break;  // at the limit of threads, those that exist do all the work
            }
        }
        work(0);
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace symtype
