#pragma once

#include <cstddef>
#include <functional>

namespace symtype {

/// How many processors this process may run on.
unsigned available_processors();

/// Calls `task(index, worker)` for each index below `count`, on up to `workers` threads.
///
/// `worker` is below `workers`, and no two calls with the same worker overlap. If tasks throw, the exception
/// of the lowest index is rethrown, so that errors do not depend on the number of threads.
void parallel_for(size_t count, unsigned workers, const std::function<void(size_t, unsigned)>& task);

}  // namespace symtype
