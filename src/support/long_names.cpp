#include "support/long_names.h"

#include "support/decompress.h"

namespace symtype {

bool may_have_long_name(std::string_view table) {
    constexpr size_t kWindow = kLongName / 2;
    for (size_t at = 0; at + kWindow <= table.size(); at += kWindow) {
        if (table.substr(at, kWindow).find('\0') == std::string_view::npos) return true;
    }
    return false;
}

LongNameLimit::LongNameLimit(std::string place, uint64_t stored_size)
    : place_(std::move(place)), limit_(expansion_limit(stored_size)) {}

void LongNameLimit::count(std::string_view name) {
    if (name.size() >= kLongName && (total_ += name.size()) > limit_)
        fail(place_, "its long names are used so often that together they pass the limit of {} MiB",
             limit_ >> 20);
}

}  // namespace symtype
