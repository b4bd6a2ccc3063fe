#include "types/compare/change.h"

#include <algorithm>

namespace symtype {

Change size_change(Impact impact, uint64_t old_size, uint64_t new_size) {
    Change change{ChangeKind::Size, impact};
    change.before.number = old_size;
    change.after.number = new_size;
    return change;
}

Impact Finding::impact() const {
    Impact worst = knock_on.empty() ? Impact::Unknown : Impact::Breaking;
    for (const Change& change : changes) worst = std::max(worst, change.impact);
    return worst;
}

std::string Finding::title() const { return title_of(kind, name); }

std::string title_of(Kind kind, std::string_view name) {
    if (kind < Kind::Struct || kind > Kind::Typedef) return std::string(name);
    return std::string(kind_name(kind)).append(" ").append(name);
}

}  // namespace symtype
