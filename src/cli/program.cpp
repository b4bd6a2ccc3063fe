#include "cli/program.h"

#include <csignal>
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/blob.h"
#include "support/error.h"
#include "support/parallel.h"

namespace symtype::cli {
namespace {

/// Page faults would take up to a fifth of a run. So all blocks come from
/// one heap that never shrinks, and that the kernel may back with huge pages.
void prepare_heap() {
    // No more: a virtual machine gives free huge pages back to its host, and then they cost more than they
    // save.
    constexpr size_t kExpectedSize = size_t{12} << 20;
    // A small job ends within these small pages, in about the time that it takes to clear a huge one.
    constexpr size_t kSmallStart = size_t{256} << 10;
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    rlimit address_space{};
    if (getrlimit(RLIMIT_AS, &address_space) != 0 || address_space.rlim_cur != RLIM_INFINITY) return;
    void* heap = std::malloc(kExpectedSize);
    if (heap == nullptr) return;
    const auto address = reinterpret_cast<uintptr_t>(heap);
    const size_t before_huge_page = align_up(address + kSmallStart, kHugePage) - address;
    madvise(static_cast<char*>(heap) + before_huge_page, kExpectedSize - kHugePage, MADV_HUGEPAGE);
    // Keep the other small pages out of use, by leaving them allocated.
    [[maybe_unused]] static void* const volatile skipped =
        std::realloc(heap, before_huge_page - kSmallStart + 1);
}

/// A file that took the number of a closed standard stream would receive its text. So a closed standard error
/// now discards, and the other two go on failing.
void occupy_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
    }
}

}  // namespace

void use_a_heap_for_each_thread(unsigned threads) {
    mallopt(M_ARENA_MAX, static_cast<int>(std::min(threads, available_processors())));
}

int run_program(std::string_view name, int failure_status, const std::function<int()>& body) {
    prepare_heap();
    occupy_closed_streams();
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // so that a size limit is an error like a full disk
    std::string message;
    try {
        const int status = body();
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_with_errno("standard output", "write");
        return status;
    } catch (const std::bad_alloc&) {
        message = "out of memory";
    } catch (const std::exception& error) {
        message = printable(error.what());
    }
    static_cast<void>(std::fputs(fmt::format("{}: error: {}\n", name, message).c_str(), stderr));
    return failure_status;
}

}  // namespace symtype::cli
