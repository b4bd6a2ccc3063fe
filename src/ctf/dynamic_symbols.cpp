#include "ctf/dynamic_symbols.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "ctf/symbol_tables.h"
#include "support/hash.h"

namespace symtype::ctf {

DynamicSymbols::DynamicSymbols(const object::ElfFile& elf, const object::Section& table)
    : table_(elf, table), symbols_(table_.all()), slots_(symbols_.size()), shares_name_(symbols_.size()) {
    const Slots slots(table_);
    boost::unordered_flat_map<std::string_view, uint32_t, TextHash> first_named(symbols_.size());
    for (const bool functions : {false, true}) {
        uint32_t& first_disputed = first_disputed_[functions ? 1 : 0];
        for (uint32_t slot = 0; const uint32_t index : slots.of(functions)) {
            slots_[index] = slot++;
            if (Slots::is_disputed(symbols_[index].name)) first_disputed = std::min(first_disputed, index);
            const auto [first, is_new] = first_named.try_emplace(symbols_[index].name, index);
            if (!is_new) shares_name_[index] = shares_name_[first->second] = true;
        }
    }
}

}  // namespace symtype::ctf
