#include "kernel/objtool/symbols.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

namespace symtype::objtool {
namespace {

uint16_t roles_that_count(const object::Symbol& symbol) {
    constexpr uint16_t kOfAny = UserAccessSafe | NoinstrSafe | SanitizerTrap | Preamble | LegacyModuleEntry;
    if (symbol.binding == STB_GLOBAL) return UINT16_MAX;
    return symbol.binding == STB_LOCAL ? kOfAny : kOfAny | Noreturn;
}

bool has_place(const Symbol& symbol) { return symbol.in_section() && symbol.type != STT_SECTION; }

}  // namespace

Symbols::Symbols(const object::ElfFile& elf, const Kernel& kernel)
    : elf_(&elf), relocation_tables_(elf.sections().size()) {
    RoleTable roles;
    for (const NamesWithRole& names : kernel.dialect->symbols) roles.add(names);
    roles.add({Noreturn, kernel.more_noreturn});

    const object::SymbolTable table(elf);
    symbols_.resize(std::max(table.size(), 1U));
    for (SymbolId id = 1; id < table.size(); ++id) {
        Symbol& symbol = symbols_[id] = {table.at(id)};
        symbol.alias = symbol.parent = id;
        if (symbol.type != STT_OBJECT) symbol.roles = roles.roles_of(symbol.name) & roles_that_count(symbol);
    }
    for (const object::Section& section : elf.sections()) {
        if (section.type == SHT_RELA) relocation_tables_[elf.section(section.info).index] = section.index;
    }
    sort_by_place();
    find_aliases();
    find_cold_parts();
}

void Symbols::sort_by_place() {
    section_starts_.resize(elf_->sections().size() + 1);
    std::vector<std::tuple<uint32_t, uint64_t, SymbolId>> places;
    places.reserve(symbols_.size());
    for (SymbolId id = 1; id < symbols_.size(); ++id) {
        if (!has_place(symbols_[id])) continue;
        places.emplace_back(symbols_[id].section, symbols_[id].value, id);
        ++section_starts_[elf_->section(symbols_[id].section).index + 1];
    }
    std::partial_sum(section_starts_.begin(), section_starts_.end(), section_starts_.begin());
    std::ranges::sort(places);
    for (const auto& [section, offset, id] : places) {
        const uint64_t before = by_place_.size() == section_starts_[section] ? 0 : reach_.back();
        by_place_.push_back(id);
        reach_.push_back(std::max(before, offset + symbols_[id].size));
    }
}

void Symbols::find_aliases() {
    const auto identity = [&](SymbolId id) {
        const Symbol& symbol = symbols_[id];
        return std::tie(symbol.section, symbol.value, symbol.size, symbol.type);
    };
    for (auto first = by_place_.begin(); first != by_place_.end();) {
        const auto end = std::find_if(first, by_place_.end(), [&](SymbolId id) {
            return symbols_[id].section != symbols_[*first].section ||
                   symbols_[id].value != symbols_[*first].value;
        });
        if (end - first > 1) {
            std::map<decltype(identity(0)), SymbolId> chosen;
            for (const SymbolId id : std::span(first, end) | std::views::reverse) {
                Symbol& symbol = symbols_[id];
                symbol.alias = symbol.parent = chosen.emplace(identity(id), id).first->second;
                symbols_[symbol.alias].roles |= symbol.roles & UserAccessSafe;
            }
        }
        first = end;
    }
}

void Symbols::find_cold_parts() {
    // Static functions share names. Their symbols follow that of their source file.
    using Key = std::pair<std::string_view, SymbolId>;
    boost::unordered_flat_map<Key, SymbolId> functions;
    std::vector<std::pair<SymbolId, Key>> parts;
    const auto for_each_function = [&](auto visit) {
        for (SymbolId id = 1, file = 0; id < symbols_.size(); ++id) {
            if (symbols_[id].type == STT_FILE) file = id;
            if (symbols_[id].is_function() && has_place(symbols_[id]))
                visit(id, symbols_[id].binding == STB_LOCAL ? file : 0);
        }
    };
    for_each_function([&](SymbolId id, SymbolId file) {
        if (symbols_[id].is_cold()) parts.push_back({id, {symbols_[id].hot_name(), file}});
    });
    if (parts.empty()) return;
    for_each_function([&](SymbolId id, SymbolId file) {
        functions.emplace(Key{symbols_[id].name, file}, id);
        functions.insert_or_assign(Key{symbols_[id].name, 0}, id);  // globals come last
    });
    for (const auto& [part, key] : parts) {
        auto parent = functions.find(key);
        if (parent == functions.end()) parent = functions.find({key.first, 0});
        if (parent == functions.end())
            fail(elf_->name(), "{}: the function of this cold part is missing", symbols_[part].name);
        Symbol& hot = symbols_[symbols_[parent->second].alias];
        const Symbol& cold = symbols_[part];
        attach_cold_part(hot.alias, cold.alias);
        // With -fno-reorder-functions, the size includes the cold part.
        if (cold.section == hot.section && cold.value > hot.value &&
            cold.value + cold.size == hot.value + hot.size)
            hot.size -= cold.size;
    }
}

void Symbols::attach_cold_part(SymbolId parent, SymbolId part) {
    symbols_[parent].cold_part = part;
    symbols_[part].parent = parent;
}

std::span<const SymbolId> Symbols::in_section(uint32_t section) const {
    if (section >= elf_->sections().size()) return {};
    return {by_place_.begin() + section_starts_[section], by_place_.begin() + section_starts_[section + 1]};
}

SymbolId Symbols::starting_at(Location place) const {
    const auto ids = std::ranges::equal_range(in_section(place.section), place.offset, {},
                                              [&](SymbolId id) { return symbols_[id].value; });
    const auto function = std::ranges::find_if(ids, [&](SymbolId id) { return symbols_[id].is_function(); });
    if (function != ids.end()) return *function;
    return ids.empty() ? 0 : ids.front();
}

SymbolId Symbols::covering(Location place) const {
    const std::span<const SymbolId> ids = in_section(place.section);
    if (ids.empty()) return 0;
    const auto reach = std::span(reach_).subspan(section_starts_[place.section], ids.size());
    SymbolId found = 0;
    for (auto at = static_cast<size_t>(std::ranges::upper_bound(reach, place.offset) - reach.begin());
         at < ids.size() && symbols_[ids[at]].value <= place.offset; ++at) {
        const Symbol& symbol = symbols_[ids[at]];
        if (place.offset - symbol.value >= symbol.size) continue;
        if (symbol.is_function()) return ids[at];
        if (found == 0) found = ids[at];
    }
    return found;
}

SymbolId Symbols::named(std::string_view name) const {
    const auto found = std::ranges::find(symbols_, name, &Symbol::name);
    return found == symbols_.end() ? 0 : static_cast<SymbolId>(found - symbols_.begin());
}

bool Symbols::has_many_files() const { return std::ranges::count(symbols_, STT_FILE, &Symbol::type) > 1; }

void Symbols::read_relocations(uint32_t section, std::vector<Relocation>& relocations) const {
    if (relocation_tables_[section] == 0) return;
    const object::RelocationTable table(*elf_, elf_->section(relocation_tables_[section]));
    const size_t first = relocations.size();
    if (first == 0) relocations.reserve(table.size());
    for (uint32_t index = 0; index < table.size(); ++index) {
        relocations.push_back({table[index], index});
        if (relocations.back().symbol >= symbols_.size())
            fail(table.records().origin().describe(),
                 "corrupt: relocation {} names a symbol that does not exist", index);
    }
    constexpr size_t kWorthEvicting = 1 << 20;
    if (table.records().size() > kWorthEvicting) table.records().evict();
    const std::span added = std::span(relocations).subspan(first);
    if (!std::ranges::is_sorted(added, {}, &Relocation::offset))
        std::ranges::stable_sort(added, {}, &Relocation::offset);
}

std::vector<Relocation> Symbols::relocations_of(uint32_t section) const {
    std::vector<Relocation> relocations;
    read_relocations(section, relocations);
    return relocations;
}

Location Symbols::target_of(const Relocation& relocation, uint64_t end) const {
    Location target = target_of(relocation);
    if (relocation.type == R_X86_64_PC32 || relocation.type == R_X86_64_PLT32)
        target.offset += end - relocation.offset;
    return target;
}

const Relocation* relocation_at(std::span<const Relocation> relocations, uint64_t offset) {
    const auto found = std::ranges::lower_bound(relocations, offset, {}, &Relocation::offset);
    return found != relocations.end() && found->offset == offset ? &*found : nullptr;
}

}  // namespace symtype::objtool
