// Each export has an entry in __ksymtab, and a symbol __ksymtab_NAME at that entry. A GPL-only one is in
// __ksymtab_gpl instead or, in newer kernels, is marked in __kflagstab, which has a byte for each entry.

#include "kernel/exports.h"

#include <algorithm>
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

class GplMarks {
public:
    explicit GplMarks(const ElfFile& file) {
        if (const Section* section = file.find_section("__kflagstab")) flags_ = file.contents(*section);
    }

    [[nodiscard]] bool at(const Section& table, uint64_t offset) const {
        if (flags_.empty() || table.size < flags_.size()) return table.name == kGplTable;
        const uint64_t index = offset / (table.size / flags_.size());
        return index < flags_.size() && (flags_.data()[index] & 1) != 0;
    }

private:
    Blob flags_;
};

/// On most machines an entry is three offsets from itself: to the symbol, its name and its namespace.
/// That needs no symbol table, which a boot image lacks. Nothing if the entries have another form.
std::optional<std::vector<Export>> read_relative_entries(const ElfFile& file) {
    constexpr uint64_t kEntrySize = 12;
    const Section* strings = file.find_section("__ksymtab_strings");
    if (file.relocatable() || strings == nullptr) return std::nullopt;
    const Blob names = file.contents(*strings);
    const GplMarks marks(file);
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
        for (Cursor cursor(entries, file.order()); !cursor.done(); cursor.skip(4)) {
            const uint64_t offset = cursor.offset();
            const auto follow = [&] {
                const uint64_t here = table->address + cursor.offset();
                return here + static_cast<uint64_t>(sign_extend(cursor.u32(), 32));
            };
            const uint64_t address = follow();
            const uint64_t name = follow() - strings->address;
            if (name >= names.size()) return std::nullopt;
            const auto holds = [&](const Section* section) {
                return address - section->address < section->size;
            };
            exports.push_back({std::string(names.string_at(name)), std::ranges::any_of(code, holds),
                               marks.at(*table, offset)});
        }
    }
    return exports;
}

std::vector<Export> read_entry_symbols(const ElfFile& file) {
    constexpr std::string_view kPrefix = "__ksymtab_";
    const object::SymbolTable table(file);
    const GplMarks marks(file);
    boost::unordered_flat_set<std::string_view, TextHash> functions;
    std::vector<Export> exports;
    for (uint32_t index = 1; index < table.size(); ++index) {
        const object::Symbol symbol = table.at(index);
        if (!symbol.in_section() || symbol.type == STT_SECTION) continue;
        const Section& section = file.section(symbol.section);
        if (symbol.binding != STB_LOCAL && (symbol.type == STT_FUNC || (section.flags & SHF_EXECINSTR) != 0))
            functions.insert(symbol.name);
        if (symbol.name.starts_with(kPrefix) && (section.name == kTable || section.name == kGplTable)) {
            exports.push_back({std::string(symbol.name.substr(kPrefix.size())), false,
                               marks.at(section, symbol.address - section.address)});
        }
    }
    for (Export& entry : exports) entry.is_function = functions.contains(entry.name);
    return exports;
}

}  // namespace

bool is_module(const ElfFile& file) { return file.relocatable() && file.find_section(".modinfo") != nullptr; }

bool has_export_table(const ElfFile& file) {
    return file.find_section(kTable) != nullptr || file.find_section(kGplTable) != nullptr;
}

bool is_gpl_module(const ElfFile& file) {
    const std::string licence = module_info(file, "license");
    return licence.starts_with("GPL") || licence.starts_with("Dual ");
}

std::optional<std::vector<Export>> exports_of(const ElfFile& file) {
    if (!is_module(file) && !has_export_table(file)) return std::nullopt;
    if (auto exports = read_relative_entries(file)) return exports;
    if (file.find_section_of_type(SHT_SYMTAB) == nullptr) return std::nullopt;
    return read_entry_symbols(file);
}

}  // namespace symtype::kernel
