#include "support/error.h"

#include <cerrno>
#include <system_error>

namespace symtype {

std::string Origin::describe() const { return section.empty() ? file : fmt::format("{}: {}", file, section); }

std::string Origin::describe(uint64_t offset) const {
    return fmt::format("{}{}{:#x}", describe(), section.empty() ? ": offset " : "+", offset);
}

void detail::throw_error(std::string_view place, fmt::string_view cause, fmt::format_args arguments) {
    throw Error(fmt::format("{}: {}", place, fmt::vformat(cause, arguments)));
}

void fail_with_errno(std::string_view path, std::string_view action) {
    fail(path, "cannot {}: {}", action, std::generic_category().message(errno));
}

}  // namespace symtype
