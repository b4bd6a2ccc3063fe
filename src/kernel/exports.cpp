// Each export has an entry in __ksymtab, and a symbol __ksymtab_NAME at that entry. A GPL-only one is in
// __ksymtab_gpl instead or, in newer kernels, is marked in __kflagstab, which has a byte for each entry.
// With CONFIG_MODVERSIONS, __kcrctab and __kcrctab_gpl have a checksum for each.

#include "kernel/exports.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "kernel/image.h"
#include "object/symbol_table.h"
#include "support/cursor.h"
#include "support/hash.h"

namespace symtype::kernel {
namespace {

using object::ElfFile;
using object::Section;

constexpr std::string_view kTable = "__ksymtab";
constexpr std::string_view kGplTable = "__ksymtab_gpl";

/// The tables that run parallel to the entries.
class SideTables {
public:
    explicit SideTables(const ElfFile& file)
        : order_(file.order()),
          flags_(contents(file, "__kflagstab")),
          crcs_(contents(file, "__kcrctab")),
          gpl_crcs_(contents(file, "__kcrctab_gpl")) {}

    [[nodiscard]] bool is_gpl_only(const Section& table, uint64_t offset) const {
        const uint8_t* flags = item(flags_, 1, table, offset);
        return flags != nullptr ? (*flags & 1) != 0 : table.name == kGplTable;
    }

    [[nodiscard]] std::optional<uint32_t> crc(const Section& table, uint64_t offset) const {
        const uint8_t* crc = item(table.name == kGplTable ? gpl_crcs_ : crcs_, 4, table, offset);
        return crc != nullptr ? std::optional(load<uint32_t>(crc, order_)) : std::nullopt;
    }

private:
    static Blob contents(const ElfFile& file, std::string_view name) {
        const Section* section = file.find_section(name);
        return section != nullptr ? file.contents(*section) : Blob();
    }

    static const uint8_t* item(const Blob& items, size_t width, const Section& table, uint64_t offset) {
        const size_t count = items.size() / width;
        if (count == 0 || table.size < count) return nullptr;
        const uint64_t index = offset / (table.size / count);
        return index < count ? items.data() + index * width : nullptr;
    }

    ByteOrder order_;
    Blob flags_;
    Blob crcs_;
    Blob gpl_crcs_;
};

/// On most machines an entry is three offsets from itself: to the symbol, its name and its namespace.
/// That needs no symbol table, which a boot image lacks. Nothing if the entries have another form.
std::optional<std::vector<Export>> read_relative_entries(const ElfFile& file) {
    constexpr uint64_t kEntrySize = 12;
    const Section* strings = file.find_section("__ksymtab_strings");
    if (file.relocatable() || strings == nullptr) return std::nullopt;
    const Blob names = file.contents(*strings);
    const SideTables sides(file);
    std::vector<const Section*> code;  // x86 may flag .data as executable too
    for (const Section& section : file.sections()) {
        if ((section.flags & SHF_EXECINSTR) != 0 && section.name.find("text") != std::string_view::npos)
            code.push_back(&section);
    }
    std::vector<Export> exports;
    for (const std::string_view table_name : {kTable, kGplTable}) {
        const Section* table = file.find_section(table_name);
        if (table == nullptr) continue;
        const Blob entries = file.contents(*table);
        if (entries.size() != table->size || entries.size() % kEntrySize != 0) return std::nullopt;
        for (Cursor cursor(entries, file.order()); !cursor.done();) {
            const uint64_t offset = cursor.offset();
            const auto follow = [&] {
                const uint64_t here = table->address + cursor.offset();
                return here + static_cast<uint64_t>(sign_extend(cursor.u32(), 32));
            };
            const uint64_t address = follow();
            const uint64_t name = follow() - strings->address;
            const uint64_t space = follow() - strings->address;
            if (name >= names.size()) return std::nullopt;
            const auto holds = [&](const Section* section) {
                return address - section->address < section->size;
            };
            exports.push_back({std::string(names.string_at(name)), std::ranges::any_of(code, holds),
                               sides.is_gpl_only(*table, offset),
                               std::string(space < names.size() ? names.string_at(space) : ""),
                               sides.crc(*table, offset)});
        }
    }
    return exports;
}

std::vector<Export> read_entry_symbols(const ElfFile& file) {
    constexpr std::string_view kPrefix = "__ksymtab_";
    constexpr std::string_view kSpacePrefix = "__kstrtabns_";
    const object::SymbolTable table(file);
    const SideTables sides(file);
    boost::unordered_flat_set<std::string_view, TextHash> functions;
    boost::unordered_flat_map<std::string_view, std::string, TextHash> spaces;
    std::vector<Export> exports;
    for (uint32_t index = 1; index < table.size(); ++index) {
        const object::Symbol symbol = table.at(index);
        if (!symbol.in_section() || symbol.type == STT_SECTION) continue;
        const Section& section = file.section(symbol.section);
        const uint64_t offset = symbol.address - section.address;
        if (symbol.binding != STB_LOCAL && (symbol.type == STT_FUNC || (section.flags & SHF_EXECINSTR) != 0))
            functions.insert(symbol.name);
        if (symbol.name.starts_with(kPrefix) && (section.name == kTable || section.name == kGplTable)) {
            exports.push_back({.name = std::string(symbol.name.substr(kPrefix.size())),
                               .is_gpl_only = sides.is_gpl_only(section, offset),
                               .crc = sides.crc(section, offset)});
        } else if (symbol.name.starts_with(kSpacePrefix) && section.has_bytes()) {
            const Blob strings = file.contents(section);
            spaces.emplace(symbol.name.substr(kSpacePrefix.size()), strings.string_at(offset));
        }
    }
    for (Export& entry : exports) {
        entry.is_function = functions.contains(entry.name);
        if (const auto space = spaces.find(entry.name); space != spaces.end())
            entry.name_space = space->second;
    }
    return exports;
}

}  // namespace

bool is_module(const ElfFile& file) { return file.relocatable() && file.find_section(".modinfo") != nullptr; }

bool has_export_table(const ElfFile& file) {
    return file.find_section(kTable) != nullptr || file.find_section(kGplTable) != nullptr;
}

bool is_gpl_module(const ElfFile& file) {
    // The kernel knows these exact words and no others.
    constexpr std::array<std::string_view, 6> kCompatible = {
        "GPL", "GPL v2", "GPL and additional rights", "Dual BSD/GPL", "Dual MIT/GPL", "Dual MPL/GPL"};
    return std::ranges::find(kCompatible, module_info(file, "license")) != kCompatible.end();
}

std::optional<std::vector<Export>> exports_of(const ElfFile& file) {
    if (!is_module(file) && !has_export_table(file)) return std::nullopt;
    if (auto exports = read_relative_entries(file)) return exports;
    if (file.find_section_of_type(SHT_SYMTAB) == nullptr) return std::nullopt;
    return read_entry_symbols(file);
}

}  // namespace symtype::kernel
