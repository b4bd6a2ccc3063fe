#include "ctf/symbol_lookup.h"

#include "object/symbol_versions.h"

namespace symtype::ctf {
namespace {

using Source = SymbolEntry::Source;

/// `unbound` are the entries that give only a name.
TypeRef through_name(const object::Symbol& symbol, const EntriesByName& unbound) {
    const bool is_code = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
    const bool is_data = symbol.type == STT_OBJECT || symbol.type == STT_TLS || symbol.type == STT_COMMON;
    if (!symbol.defined() || (!is_code && !is_data)) return {};
    const bool local = symbol.binding == STB_LOCAL;
    TypeRef found;
    for (const auto* link = &unbound.first(symbol.name); link->entry != nullptr;
         link = &unbound.next(*link)) {
        const SymbolEntry& listed = *link->entry;
        // For a global that a table could have listed, a variable of its name is some static.
        const bool applies = listed.source == Source::Variables ? local || !Slots::has_slot(symbol)
                                                                : listed.source == Source{is_code};
        if (!applies) continue;
        if (!local) return listed.type;
        if (found && found != listed.type) return {};
        found = listed.type;
    }
    return found;
}

}  // namespace

SymbolLookup::SymbolLookup(const Archive& archive)
    : archive_(&archive), tables_(archive), by_index_(tables_.symbol_count()) {
    const std::span<const SymbolEntry> entries = tables_.entries();
    EntriesByName unbound(static_cast<size_t>(std::ranges::count(entries, 0U, &SymbolEntry::symbol)));
    for (const SymbolEntry& listed : entries) {
        if (listed.symbol != 0 && !by_index_[listed.symbol]) by_index_[listed.symbol] = listed.type;
        if (listed.symbol == 0 && listed.source != Source::Variables) unbound.add(listed);
    }
    for (const SymbolEntry& listed : entries) {
        if (listed.source == Source::Variables) unbound.add(listed);
    }
    for (uint32_t index = 1; index < by_index_.size(); ++index) {
        if (!by_index_[index]) by_index_[index] = through_name(tables_.symbol(index), unbound);
    }
}

void SymbolLookup::index_names() const {
    const object::Section* table = archive_->symbol_table();
    const object::SymbolVersions versions = table != nullptr && table->type == SHT_DYNSYM
                                                ? object::SymbolVersions(*archive_->elf())
                                                : object::SymbolVersions();
    const auto rank_of = [&](const SymbolEntry& listed) {
        return listed.source == Source::Variables ? 2 : versions.is_hidden(listed.symbol) ? 1 : 0;
    };
    names_ = std::make_unique<EntriesByName>(tables_.entries().size());
    for (const int rank : {0, 1, 2}) {
        for (const SymbolEntry& listed : tables_.entries()) {
            if (rank_of(listed) == rank) names_->add(listed);
        }
    }
}

inline const EntriesByName& SymbolLookup::names() const {
    std::call_once(names_once_, &SymbolLookup::index_names, this);
    return *names_;
}

const SymbolEntry* SymbolLookup::by_name(std::string_view name) const { return names().first(name).entry; }

}  // namespace symtype::ctf
