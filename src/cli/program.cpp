#include "cli/program.h"

#include <csignal>
#include <malloc.h>

#include "support/error.h"

namespace symtype::cli {
namespace {

/// Our programs live for milliseconds, and fresh pages cost them more than anything else that malloc does.
void keep_freed_memory() {
    constexpr int kLargeBlock = 32 << 20;
    mallopt(M_MMAP_THRESHOLD, kLargeBlock);
    mallopt(M_TRIM_THRESHOLD, 4 * kLargeBlock);
    mallopt(M_TOP_PAD, kLargeBlock / 8);
}

}  // namespace

int run_program(std::string_view name, int failure_status, const std::function<int()>& body) {
    keep_freed_memory();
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

std::string printable(std::string_view text) {
    std::string result;
    for (size_t i = 0; i < text.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[i]);
        const bool starts_c1 = byte == 0xc2 && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
        if (byte < 0x20 || byte == 0x7f) {
            result += fmt::format("\\x{:02x}", byte);
        } else if (starts_c1) {
            result += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
        } else {
            result += text[i];
        }
    }
    return result;
}

}  // namespace symtype::cli
