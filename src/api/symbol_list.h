#pragma once

#include "api/handles.h"
#include "support/hash.h"
#include "support/id_index.h"

namespace symtype::api::detail {

/// A file's symbols with their types, indexed by name and by their place in the symbol table. Immutable.
class SymbolList {
public:
    SymbolList(std::vector<SymbolInfo> infos, Graphs& graphs);
    SymbolList(const SymbolList&) = delete;
    SymbolList& operator=(const SymbolList&) = delete;
    ~SymbolList() = default;

    [[nodiscard]] const std::vector<SymbolInfo>& infos() const { return infos_; }
    [[nodiscard]] const std::vector<Symbol>& symbols() const { return symbols_; }

    /// Whether DWARF could add nothing to it.
    [[nodiscard]] bool is_settled(const Symbol& symbol) const {
        return settled_[static_cast<size_t>(&symbol - symbols_.data())];
    }
    [[nodiscard]] bool are_settled(const std::vector<const Symbol*>& some) const {
        return std::ranges::all_of(some, [&](const Symbol* symbol) { return is_settled(*symbol); });
    }
    [[nodiscard]] bool is_settled() const { return all_settled_; }
    /// Null if the entry defines nothing.
    [[nodiscard]] const Symbol* at_index(uint32_t index) const {
        return index < by_index_.size() ? at(by_index_[index]) : nullptr;
    }
    /// Calls `visit` for each symbol of this name, in any version.
    void for_each_named(std::string_view name, auto visit) const {
        const std::string_view plain = without_version(name);
        for (uint32_t number = by_name_.find(hash_text(plain), IsNamed{this, plain}); number != 0;
             number = next_namesake_[number])
            visit(*at(number));
    }

private:
    struct IsNamed {
        const SymbolList* list;
        std::string_view plain;
        bool operator()(uint32_t number) const { return without_version(list->at(number)->name) == plain; }
    };

    /// Symbols are numbered from one.
    [[nodiscard]] const Symbol* at(uint32_t number) const {
        return number != 0 ? &symbols_[number - 1] : nullptr;
    }

    std::vector<SymbolInfo> infos_;
    std::vector<Symbol> symbols_;
    std::vector<bool> settled_;
    bool all_settled_ = true;
    IdIndex by_name_;
    std::vector<uint32_t> next_namesake_;
    std::vector<uint32_t> by_index_;
};

}  // namespace symtype::api::detail
