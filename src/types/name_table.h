#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/id_index.h"
#include "types/type.h"

namespace symtype {

/// Distinct strings, numbered densely in order of arrival. The empty string is NameId::None.
class NameTable {
public:
    void reserve(size_t names) {
        constexpr size_t kTypicalLength = 20;
        text_.reserve(names * kTypicalLength);
        starts_.reserve(names + 2);
        index_.reserve(names);
    }

    /// `text` must not point into this table.
    NameId intern(std::string_view text);
    [[nodiscard]] std::optional<NameId> find(std::string_view text) const;

    /// Valid until the next intern(). A NUL follows it.
    [[nodiscard]] std::string_view operator[](NameId id) const {
        const uint32_t start = starts_[index_of(id)];
        return {text_.data() + start, starts_[index_of(id) + 1] - start - 1};
    }
    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(starts_.size() - 1); }
    /// The length of all the names, with a NUL after each.
    [[nodiscard]] size_t text_size() const { return text_.size(); }

private:
    std::string text_{'\0'};
    std::vector<uint32_t> starts_{0, 1};
    IdIndex index_;
};

}  // namespace symtype
