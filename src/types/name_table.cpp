#include "types/name_table.h"

#include "support/error.h"
#include "support/hash.h"

namespace symtype {

NameId NameTable::intern(std::string_view text) {
    if (text.empty()) return NameId::None;
    const auto add = [&] {
        if (text_.size() + text.size() >= INT32_MAX)
            throw Error("the distinct names pass the limit of 2 GiB");
        text_.append(text).push_back('\0');
        starts_.push_back(static_cast<uint32_t>(text_.size()));
        return size() - 1;
    };
    return NameId{
        index_.intern(hash_text(text), [&](uint32_t id) { return (*this)[NameId{id}] == text; }, add)};
}

std::optional<NameId> NameTable::find(std::string_view text) const {
    const NameId found{
        index_.find(hash_text(text), [&](uint32_t id) { return (*this)[NameId{id}] == text; })};
    if (found == NameId::None && !text.empty()) return std::nullopt;
    return found;
}

}  // namespace symtype
