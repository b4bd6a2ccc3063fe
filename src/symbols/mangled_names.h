#pragma once

#include <map>
#include <set>
#include <string>

#include "object/symbol_table.h"
#include "support/index_on_demand.h"

namespace symtype {

/// Finds C++ and Rust symbols by their names in the source. The file must outlive it. Thread-safe.
class MangledNames {
public:
    explicit MangledNames(const object::ElfFile& file) : table_(file) {}

    /// The symbols that C++ makes of a name such as "cache" or "net::cache", without their suffixes. An
    /// unnamed namespace is no part of a name.
    [[nodiscard]] std::set<std::string> of(std::string_view qualified_name) const;

private:
    using Index = std::multimap<std::string, std::string_view, std::less<>>;

    object::SymbolTable table_;
    IndexOnDemand<Index> index_{32};
};

}  // namespace symtype
