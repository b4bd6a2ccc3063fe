#pragma once

#include "support/bytes.h"
#include "types/name_table.h"
#include "types/type_store.h"

namespace symtype {

/// The types of one compilation unit, as a reader hands them to the deduplicator.
///
/// Its names are tokens, not yet compared: either from name(), or offsets into a block of strings that was
/// given to Deduplicator::add_strings. Equal tokens mean equal text, which is all that the hot path needs.
class Unit {
public:
    /// Tokens from here on are in blocks. Lower ones are ids in the unit's own table.
    static constexpr uint32_t kFirstInBlock = 1U << 31;

    TypeStore store;
    /// The nodes in this range serve `symbols`, and reach the graph only through them.
    uint32_t first_symbol_node = 0;
    uint32_t end_symbol_node = 0;
    /// Function and Variable nodes, without members, whose name and type the reader wants back, in place of a
    /// node in the graph.
    std::vector<TypeId> symbols;

    NameId name(std::string_view text) { return names_.intern(text); }
    /// The same for text in a Blob, whose slack lets a short name be looked up as one word.
    NameId name_in_blob(std::string_view text) {
        if (text.size() >= sizeof(uint64_t)) return name(text);
        const uint64_t word =
            load<uint64_t>(as_bytes(text).data(), ByteOrder::Little) & ((uint64_t{1} << 8 * text.size()) - 1);
        auto& [known, token] = short_names_[word * 0x9e3779b97f4a7c15 >> (64 - kShortNameBits)];
        if (known != word) token = name(text);
        known = word;
        return token;
    }
    /// The text of a token from name(), valid until the next call of that. Empty for any other token.
    [[nodiscard]] std::string_view interned_text(NameId token) const {
        return index_of(token) < kFirstInBlock ? names_[token] : std::string_view();
    }

    NameTable& names() { return names_; }

    /// Readies it for the next unit. Tokens stay valid.
    void clear() {
        store.clear();
        first_symbol_node = end_symbol_node = 0;
        symbols.clear();
    }

private:
    static constexpr unsigned kShortNameBits = 11;

    NameTable names_;
    std::vector<std::pair<uint64_t, NameId>> short_names_{size_t{1} << kShortNameBits};
};

}  // namespace symtype
