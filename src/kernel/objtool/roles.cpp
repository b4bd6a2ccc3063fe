#include "kernel/objtool/roles.h"

#include <fnmatch.h>

namespace symtype::objtool {

void RoleTable::add(const NamesWithRole& names) {
    const std::string_view text = names.patterns;
    for (size_t at = 0; (at = text.find_first_not_of(" \n", at)) != std::string_view::npos;) {
        const std::string_view word = text.substr(at, text.find_first_of(" \n", at) - at);
        at += word.size();
        if (const size_t star = word.find('*'); star == std::string_view::npos) {
            names_[word] |= names.role;
        } else {
            patterns_.push_back({word.substr(0, star), std::string(word), names.role});
        }
    }
}

uint16_t RoleTable::roles_of(std::string_view name) const {
    const auto found = names_.find(name);
    uint16_t roles = found == names_.end() ? 0 : found->second;
    for (const Pattern& pattern : patterns_) {
        const bool may_match =
            pattern.start.empty() || (name.starts_with(pattern.start[0]) && name.starts_with(pattern.start));
        if (may_match && fnmatch(pattern.whole.c_str(), std::string(name).c_str(), 0) == 0)
            roles |= pattern.role;
    }
    return roles;
}

}  // namespace symtype::objtool
