#include "object/dynamic.h"

#include <map>

#include "object/relocations.h"
#include "object/symbol_table.h"
#include "support/cursor.h"

namespace symtype::object {
namespace {

/// By the index that .gnu.version gives them. The records are the same in both classes.
std::map<uint16_t, std::string> needed_versions(const ElfFile& file) {
    std::map<uint16_t, std::string> names;
    const Section* section = file.find_section_of_type(SHT_GNU_verneed);
    if (section == nullptr) return names;
    const Blob records = file.contents(*section);
    const Blob strings = file.contents(file.section(section->link));
    for (uint64_t library = 0, step = 1; step != 0; library += step) {
        Cursor header(records, file.order(), library + offsetof(Elf64_Verneed, vn_aux));
        uint64_t version = library + header.u32();
        step = header.u32();
        for (uint64_t next = 1; next != 0; version += next) {
            Cursor record(records, file.order(), version + offsetof(Elf64_Vernaux, vna_other));
            const uint16_t index = record.u16();
            if (!names.emplace(index, strings.string_at(record.u32())).second)
                record.fail("corrupt: version {} is needed twice", index);
            next = record.u32();
        }
    }
    return names;
}

/// The symbols that a relocation fills at their own address. That is a copy on every machine.
std::vector<bool> copied_symbols(const ElfFile& file, const Section& section, const SymbolTable& table) {
    std::vector<bool> copied(table.size());
    for (const Section& other : file.sections()) {
        if (!RelocationTable::is_table(other) || other.link != section.index) continue;
        const RelocationTable relocations(file, other);
        for (size_t at = 0; at < relocations.size(); ++at) {
            const Relocation relocation = relocations[at];
            if (relocation.symbol == 0) continue;
            const Symbol symbol = table.nameless_at(relocation.symbol);
            if (symbol.defined() && symbol.type == STT_OBJECT && symbol.value == relocation.offset)
                copied[relocation.symbol] = true;
        }
    }
    return copied;
}

}  // namespace

std::string soname_of(const ElfFile& file) {
    const Section* section = file.find_section_of_type(SHT_DYNAMIC);
    if (section == nullptr) return {};
    const Blob entries = file.contents(*section);
    const size_t word = file.encoding().word_size;
    for (Cursor cursor(entries, file.order()); cursor.remaining() >= 2 * word;) {
        const uint64_t tag = cursor.sized(word);
        const uint64_t value = cursor.sized(word);
        if (tag == DT_NULL) break;
        if (tag == DT_SONAME) return std::string(file.contents(file.section(section->link)).string_at(value));
    }
    return {};
}

std::vector<NeededSymbol> needed_symbols(const ElfFile& file) {
    const Section* section = file.find_section_of_type(file.relocatable() ? SHT_SYMTAB : SHT_DYNSYM);
    if (section == nullptr) return {};
    const SymbolTable table(file, *section);
    const std::map<uint16_t, std::string> versions = needed_versions(file);
    const Section* by_symbol = file.find_section_of_type(SHT_GNU_versym);
    const Blob indices = by_symbol != nullptr ? file.contents(*by_symbol) : Blob();
    const bool is_program = !file.relocatable() && file.find_section(".interp") != nullptr;
    const std::vector<bool> copied =
        is_program ? copied_symbols(file, *section, table) : std::vector<bool>(table.size());
    std::vector<NeededSymbol> needed;
    for (uint32_t index = 1; index < table.size(); ++index) {
        const Symbol symbol = table.at(index);
        const auto version = indices.empty()
                                 ? versions.end()
                                 : versions.find(Cursor(indices, file.order(), uint64_t{index} * 2).u16());
        const bool has_version = version != versions.end();
        if (symbol.name.empty() || (symbol.defined() && !copied[index] && !has_version)) continue;
        needed.push_back({std::string(symbol.name), has_version ? version->second : "",
                          symbol.binding == STB_WEAK && !symbol.defined(), symbol.defined()});
    }
    return needed;
}

}  // namespace symtype::object
