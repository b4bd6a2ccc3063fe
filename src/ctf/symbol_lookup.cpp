#include "ctf/symbol_lookup.h"

#include "object/symbol_versions.h"
#include "support/hash.h"

namespace symtype::ctf {

SymbolLookup::SymbolLookup(const Archive& archive)
    : tables_(archive), names_(tables_.entries().size()), next_namesake_(tables_.entries().size() + 1) {
    tables_.read_symbols();
    const object::Section* table = archive.symbol_table();
    const object::SymbolVersions versions = table != nullptr && table->type == SHT_DYNSYM
                                                ? object::SymbolVersions(*archive.elf())
                                                : object::SymbolVersions();
    const auto rank_of = [&](const SymbolEntry& listed) {
        return listed.source == SymbolEntry::Source::Variables ? 2
               : versions.is_hidden(listed.symbol)             ? 1
                                                               : 0;
    };
    by_index_.resize(tables_.symbols().size());
    std::vector<uint32_t> last_namesake(next_namesake_.size());
    for (const int rank : {0, 1, 2}) {
        for (uint32_t number = 1; number < next_namesake_.size(); ++number) {
            const SymbolEntry& listed = entry(number);
            if (rank_of(listed) != rank) continue;
            const uint32_t first = names_.intern(
                hash_text(listed.name), [&](uint32_t other) { return entry(other).name == listed.name; },
                [&] { return number; });
            if (first != number) next_namesake_[last_namesake[first]] = number;
            last_namesake[first] = number;
            if (listed.symbol != 0 && !by_index_[listed.symbol]) by_index_[listed.symbol] = listed.type;
        }
    }
    for (uint32_t index = 1; index < by_index_.size(); ++index) {
        if (!by_index_[index]) by_index_[index] = through_name(tables_.symbols()[index]);
    }
}

uint32_t SymbolLookup::first_named(std::string_view name) const {
    return names_.find(hash_text(name), [&](uint32_t number) { return entry(number).name == name; });
}

TypeRef SymbolLookup::through_name(const object::Symbol& symbol) const {
    const bool is_code = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
    const bool is_data = symbol.type == STT_OBJECT || symbol.type == STT_TLS || symbol.type == STT_COMMON;
    if (!symbol.defined() || (!is_code && !is_data)) return {};
    const bool local = symbol.binding == STB_LOCAL;
    TypeRef found;
    for (uint32_t number = first_named(symbol.name); number != 0; number = next_namesake_[number]) {
        const SymbolEntry& listed = entry(number);
        // For a global that a table could have listed, a variable of its name is some static.
        const bool applies = listed.source == SymbolEntry::Source::Variables
                                 ? local || !Slots::has_slot(symbol)
                                 : listed.symbol == 0 && listed.source == SymbolEntry::Source{is_code};
        if (!applies) continue;
        if (!local) return listed.type;
        if (found && found != listed.type) return {};
        found = listed.type;
    }
    return found;
}

TypeRef SymbolLookup::by_name(std::string_view name) const {
    const uint32_t number = first_named(name);
    return number != 0 ? entry(number).type : TypeRef{};
}

std::vector<SymbolEntry> SymbolLookup::all_named(std::string_view name) const {
    std::vector<SymbolEntry> found;
    for (uint32_t number = first_named(name); number != 0; number = next_namesake_[number])
        found.push_back(entry(number));
    return found;
}

}  // namespace symtype::ctf
