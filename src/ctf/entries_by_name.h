#pragma once

#include "ctf/symbol_tables.h"
#include "support/hash.h"
#include "support/id_index.h"

namespace symtype::ctf {

/// Finds the symbol entries of a name, in the order in which they were added. They must outlive it.
class EntriesByName {
public:
    struct Link {
        const SymbolEntry* entry = nullptr;
        uint32_t next = 0;
        uint32_t last = 0;  ///< Only in the first of a name.
    };

private:
    [[nodiscard]] auto is_named(std::string_view name) const {
        return [this, name](uint32_t link) { return links_[link].entry->name == name; };
    }

public:
    explicit EntriesByName(size_t expected) : names_(expected) { links_.reserve(expected + 1); }

    void add(const SymbolEntry& entry) {
        const auto added = static_cast<uint32_t>(links_.size());
        links_.push_back({&entry, 0, added});
        const uint32_t first =
            names_.intern(hash_text(entry.name), is_named(entry.name), [&] { return added; });
        if (first != added) links_[std::exchange(links_[first].last, added)].next = added;
    }

    /// The entry is null where there is no more.
    [[nodiscard]] const Link& first(std::string_view name) const {
        return links_[names_.find(hash_text(name), is_named(name))];
    }
    [[nodiscard]] const Link& next(const Link& link) const { return links_[link.next]; }

private:
    IdIndex names_;
    std::vector<Link> links_ = std::vector<Link>(1);
};

}  // namespace symtype::ctf
