#pragma once

#include "types/name_table.h"
#include "types/type_store.h"

namespace symtype {

/// The types of one compilation unit, as a reader hands them to the deduplicator.
///
/// Its names are tokens, not yet compared: either from name(), or offsets into a block of strings that was
/// given to Deduplicator::add_strings. Equal tokens mean equal text, which is all that the hot path needs.
class Unit {
public:
    /// Tokens from here on index the unit's own table.
    static constexpr uint32_t kFirstInterned = 1U << 31;

    TypeStore store;
    /// The nodes in this range serve `symbols`, and reach the graph only through them.
    uint32_t first_symbol_node = 0;
    uint32_t end_symbol_node = 0;
    /// Function and Variable nodes whose name and type the reader wants back, in place of a node in the
    /// graph.
    std::vector<TypeId> symbols;

    NameId name(std::string_view text) {
        return text.empty() ? NameId::None : NameId{index_of(names_.intern(text)) + kFirstInterned};
    }
    /// The text of a token from name(), valid until the next call of that. Empty for any other token.
    [[nodiscard]] std::string_view interned_text(NameId token) const {
        return index_of(token) < kFirstInterned ? std::string_view()
                                                : names_[NameId{index_of(token) - kFirstInterned}];
    }

    /// Readies it for the next unit. Tokens stay valid.
    void clear() {
        store.clear();
        first_symbol_node = end_symbol_node = 0;
        symbols.clear();
    }

private:
    NameTable names_;
};

}  // namespace symtype
