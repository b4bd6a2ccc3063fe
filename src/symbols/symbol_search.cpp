#include "symbols/symbol_search.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "object/descriptors.h"
#include "object/symbol_versions.h"
#include "support/hash.h"
#include "symbols/symbol_names.h"

namespace symtype {
namespace {

using object::Symbol;

bool is_wanted(const Symbol& symbol) {
    return symbol.defined() && symbol.type != STT_FILE && symbol.type != STT_SECTION;
}

std::string_view binding_name(uint8_t binding) {
    return binding == STB_LOCAL        ? "local"
           : binding == STB_WEAK       ? "weak"
           : binding == STB_GNU_UNIQUE ? "unique"
                                       : "global";
}

SymbolInfo describe(const object::ElfFile& file, const Symbol& symbol, uint32_t index) {
    SymbolInfo info{.name = std::string(symbol.name), .size = symbol.size};
    SymbolInfo::Placement& placement = info.placement.emplace(SymbolInfo::Placement{});
    placement.index = index;
    placement.address = symbol.value;
    placement.binding = binding_name(symbol.binding);
    placement.is_thread_local = symbol.type == STT_TLS;
    placement.is_indirect = symbol.type == STT_GNU_IFUNC;
    const int visibility = ELF64_ST_VISIBILITY(symbol.other);
    placement.is_hidden = visibility == STV_HIDDEN || visibility == STV_INTERNAL;
    bool is_code = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
    if (symbol.in_section()) {
        const object::Section& section = file.section(symbol.section);
        info.section = section.name;
        placement.section_offset = symbol.type == STT_TLS ? symbol.value : symbol.address - section.address;
        is_code |= symbol.type == STT_NOTYPE && (section.flags & SHF_EXECINSTR) != 0;
    }
    info.kind = is_code ? Kind::Function : Kind::Variable;
    return info;
}

/// The symbols must include all the namesakes of each.
void mark_namesakes(std::span<SymbolInfo> symbols) {
    boost::unordered_flat_map<std::string_view, SymbolInfo*, TextHash> first_of_name(symbols.size());
    for (SymbolInfo& symbol : symbols) {
        SymbolInfo& first = *first_of_name.try_emplace(without_version(symbol.name), &symbol).first->second;
        first.placement->has_namesake |=
            first.placement->address != symbol.placement->address || first.section != symbol.section;
    }
    for (SymbolInfo& symbol : symbols)
        symbol.placement->has_namesake = first_of_name[without_version(symbol.name)]->placement->has_namesake;
}

void add_version(SymbolInfo& symbol, const object::SymbolVersions& versions) {
    const uint32_t index = symbol.placement->index;
    if (const std::string_view version = versions.name(index); !version.empty())
        symbol.name.append(versions.is_hidden(index) ? "@" : "@@").append(version);
}

/// Linkers differ in which of these they export.
bool is_linkers_own(const Symbol& symbol) {
    static constexpr auto kNames = std::to_array<std::string_view>(
        {"_init", "_fini", "_etext", "__etext", "etext", "_edata", "edata", "_end", "end", "__bss_start"});
    const bool names_version = symbol.section == Symbol::kAbsolute && symbol.value == 0 && symbol.size == 0;
    return names_version || (symbol.size == 0 && std::ranges::find(kNames, symbol.name) != kNames.end());
}

std::vector<SymbolInfo> describe_all(const object::ElfFile& file, bool with_labels) {
    const object::SymbolTable table(file);
    std::vector<SymbolInfo> symbols;
    symbols.reserve(table.size());
    std::string_view source_file;
    for (uint32_t index = 1; index < table.size(); ++index) {
        const Symbol symbol = table.at(index);
        if (symbol.type == STT_FILE) source_file = symbol.name;
        if (!is_wanted(symbol) || symbol.name.empty()) continue;
        if (symbol.type == STT_NOTYPE &&
            (!with_labels || symbol.name.starts_with('$') || symbol.name.starts_with(".L")))
            continue;
        symbols.push_back(describe(file, symbol, index));
        if (symbol.binding == STB_LOCAL) symbols.back().source_file = source_file;
    }
    mark_namesakes(symbols);
    return symbols;
}

}  // namespace

std::vector<SymbolInfo> find_symbols_named(const object::SymbolFinder& finder, std::string_view name,
                                           bool derived) {
    const std::string_view plain = without_version(name);
    std::vector<SymbolInfo> symbols;
    for (const uint32_t index : finder.find(plain)) {
        const Symbol symbol = finder.table().at(index);
        if (!is_wanted(symbol) || (without_version(symbol.name) != plain) != derived) continue;
        symbols.push_back(describe(finder.file(), symbol, index));
        symbols.back().source_file = finder.source_file_of(index);
    }
    mark_namesakes(symbols);
    if (name != plain)
        std::erase_if(symbols, [&](const SymbolInfo& symbol) { return !is_in_version(symbol.name, name); });
    return symbols;
}

std::vector<SymbolInfo> find_symbols_at(const object::SymbolFinder& finder, const object::ElfFile& program,
                                        uint64_t address) {
    const object::ElfFile& file = finder.file();
    const object::SymbolTable& table = finder.table();
    const object::Descriptors descriptors(program);
    const auto covers = [&](const Symbol& symbol) {
        const uint64_t start = file.relocatable() ? symbol.value : symbol.address;
        const uint64_t size = std::max<uint64_t>(symbol.size, 1);
        if (!descriptors.is_named_by(symbol)) return address - start < size;
        const std::optional<object::Descriptor> descriptor = descriptors.of(symbol);
        return address - start < descriptors.descriptor_size() ||
               (descriptor && address - descriptor->entry < size);
    };
    std::vector<SymbolInfo> symbols;
    for (uint32_t index = 1; index < table.size(); ++index) {
        const Symbol symbol = table.nameless_at(index);
        if (!is_wanted(symbol) || !symbol.in_section() || symbol.type == STT_TLS || !covers(symbol)) continue;
        for (SymbolInfo& namesake : find_symbols_named(finder, table.at(index).name, false)) {
            if (namesake.placement->index == index) symbols.push_back(std::move(namesake));
        }
    }
    if (std::ranges::any_of(symbols, [](const SymbolInfo& symbol) { return symbol.size != 0; }))
        std::erase_if(symbols, [](const SymbolInfo& symbol) { return symbol.size == 0; });
    return symbols;
}

std::vector<SymbolInfo> find_all_symbols(const object::ElfFile& file) { return describe_all(file, false); }

std::vector<SymbolInfo> find_defined_symbols(const object::ElfFile& file) {
    std::vector<SymbolInfo> symbols = describe_all(file, true);
    if (file.find_section_of_type(SHT_SYMTAB) != nullptr) return symbols;
    const object::SymbolVersions versions(file);
    for (SymbolInfo& symbol : symbols) add_version(symbol, versions);
    return symbols;
}

std::vector<SymbolInfo> find_dynamic_exports(const object::ElfFile& file) {
    const object::Section* section = file.find_section_of_type(SHT_DYNSYM);
    if (section == nullptr) return {};
    const object::SymbolTable table(file, *section);
    const object::SymbolVersions versions(file);
    std::vector<SymbolInfo> symbols;
    for (uint32_t index = 1; index < table.size(); ++index) {
        const Symbol symbol = table.at(index);
        if (!is_wanted(symbol) || symbol.binding == STB_LOCAL || symbol.name.empty() ||
            is_linkers_own(symbol))
            continue;
        add_version(symbols.emplace_back(describe(file, symbol, index)), versions);
    }
    mark_namesakes(symbols);
    return symbols;
}

ExportedVersions::ExportedVersions(const object::ElfFile& program) {
    for (SymbolInfo& symbol : find_dynamic_exports(program))
        names_.emplace(symbol.placement->address, std::move(symbol.name));
}

bool ExportedVersions::has(uint64_t address, std::string_view wanted) const {
    const auto [first, last] = names_.equal_range(address);
    return std::any_of(first, last, [&](const auto& entry) {
        return without_version(entry.second) == without_version(wanted) &&
               is_in_version(entry.second, wanted);
    });
}

void add_descriptors(const object::ElfFile& file, const object::ElfFile& program,
                     std::span<SymbolInfo> symbols) {
    const object::Descriptors descriptors(program);
    if (descriptors.empty()) return;
    const object::SymbolTable table(file);
    for (SymbolInfo& symbol : symbols) {
        const Symbol function = table.nameless_at(symbol.placement->index);
        const std::optional<object::Descriptor> descriptor = descriptors.of(function);
        if (descriptor) symbol.placement->entry = descriptor->entry;
        symbol.placement->toc = descriptor ? descriptor->toc : descriptors.toc_without_descriptor(function);
    }
}

void consider_symbol_names(const object::ElfFile& file, NearNames& near) {
    const object::SymbolTable table(file);
    for (uint32_t index = 1; index < table.size(); ++index) {
        const Symbol symbol = table.at(index);
        if (is_wanted(symbol) && symbol.type != STT_NOTYPE && !symbol.name.starts_with("__pfx_"))
            near.consider(source_name_of(symbol.name));
    }
}

}  // namespace symtype
