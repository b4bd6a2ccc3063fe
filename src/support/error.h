#pragma once

#include <cstdint>
#include <fmt/format.h>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace symtype {

/// The one exception type: bad input, bad usage, or a system call that failed.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Where some bytes came from, for messages.
struct Origin {
    std::string file;
    std::string section{};  ///< Empty when offsets count from the start of the file.

    /// "FILE: SECTION", or "FILE".
    [[nodiscard]] std::string describe() const;
    /// "FILE: SECTION+0x10", or "FILE: offset 0x10".
    [[nodiscard]] std::string describe(uint64_t offset) const;
};

namespace detail {
[[noreturn]] void throw_error(std::string_view place, fmt::string_view cause, fmt::format_args arguments);
}

/// Throws "PLACE: CAUSE".
template <typename... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view place, fmt::format_string<Args...> cause,
                                                 Args&&... arguments) {
    detail::throw_error(place, cause, fmt::make_format_args(arguments...));
}

/// Throws "PATH: cannot ACTION: " and the text of errno.
[[noreturn]] void fail_with_errno(std::string_view path, std::string_view action);

}  // namespace symtype
