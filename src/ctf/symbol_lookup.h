#pragma once

#include <mutex>

#include "ctf/entries_by_name.h"

namespace symtype::ctf {

/// Finds a symbol's type in a whole archive, the same way for functions and data and for padded and indexed
/// tables. Threads may share it. The archive must outlive it.
///
/// An answer names the dict that lists the symbol, in which its forwards resolve; View::find takes it.
class SymbolLookup {
public:
    explicit SymbolLookup(const Archive& archive);

    /// How many symbols Archive::symbol_table() has.
    [[nodiscard]] uint32_t symbol_count() const { return static_cast<uint32_t>(by_index_.size()); }
    /// Nothing if the symbol has no type, or if it is a static that the tables cannot tell from its
    /// namesakes.
    [[nodiscard]] TypeRef by_index(uint32_t symbol) const {
        return symbol < by_index_.size() ? by_index_[symbol] : TypeRef{};
    }
    /// The default version of a symbol before its others, and the variable sections last. Null if there is
    /// none.
    [[nodiscard]] const SymbolEntry* by_name(std::string_view name) const;

    [[nodiscard]] const SymbolTables& tables() const { return tables_; }

private:
    [[nodiscard]] const EntriesByName& names() const;
    void index_names() const;

    const Archive* archive_;
    SymbolTables tables_;
    std::vector<TypeRef> by_index_;
    // Made by the first look-up by name, since those by index do without.
    mutable std::once_flag names_once_;
    mutable std::unique_ptr<EntriesByName> names_;
};

}  // namespace symtype::ctf
