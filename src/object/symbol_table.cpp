#include "object/symbol_table.h"

#include <atomic>

#include "object/xcoff/image.h"
#include "support/cursor.h"
#include "support/offset_set.h"
#include "support/string_scan.h"

namespace symtype::object {

SymbolTable::SymbolTable(const ElfFile& file) : file_(&file) {
    const Section* table = file.find_section_of_type(SHT_SYMTAB);
    if (table == nullptr) table = file.find_section_of_type(SHT_DYNSYM);
    if (table != nullptr) open(*table);
}

SymbolTable::SymbolTable(const ElfFile& file, const Section& table) : file_(&file) { open(table); }

void SymbolTable::open(const Section& table) {
    records_ = file_->contents(table);
    const Section& names = file_->section(table.link);
    names_ = file_->contents(names);
    // The link may lead to a debug section, whose expanded bytes would not last as long as the names.
    if ((names.flags & SHF_COMPRESSED) != 0 || names.name.starts_with(".zdebug"))
        fail(names_.origin().describe(), "is compressed, but holds the names of symbols");
    size_ = static_cast<uint32_t>(records_.size() / file_->encoding().symbol_size());
    for (const Section& section : file_->sections()) {
        if (section.type == SHT_SYMTAB_SHNDX && section.link == table.index) {
            long_indices_ = file_->contents(section);
        }
    }
}

void SymbolTable::check_long_names() const {
    if (std::atomic_ref(long_names_checked_).load()) return;
    LongNameLimit limit(records_.origin().describe(), records_.size() + names_.size());
    std::string_view source_file;
    for (uint32_t index = 1; index < size_; ++index) {
        const std::string_view name = names_.string_at(name_offset(index));
        const uint8_t info = record(index).info;
        if (ELF64_ST_TYPE(info) == STT_FILE) source_file = name;
        limit.count(name);
        if (ELF64_ST_BIND(info) == STB_LOCAL) limit.count(source_file);
    }
    std::atomic_ref(long_names_checked_).store(true);
}

Symbol SymbolTable::nameless_at(uint32_t index) const {
    if (index >= size_) {
        fail(file_->name(), "corrupt: symbol {} is referred to, but there are only {}", index, size_);
    }
    const SymbolRecord stored = record(index);
    Symbol symbol{.name = {},
                  .value = stored.value,
                  .address = stored.value,
                  .size = stored.size,
                  .section = stored.section,
                  .type = static_cast<uint8_t>(ELF64_ST_TYPE(stored.info)),
                  .binding = static_cast<uint8_t>(ELF64_ST_BIND(stored.info)),
                  .other = stored.other};
    if (stored.section == SHN_XINDEX) {
        if (long_indices_.empty()) fail(file_->name(), "symbol {} needs a missing .symtab_shndx", index);
        symbol.section = Cursor(long_indices_, file_->order(), uint64_t{index} * 4).u32();
    } else if (stored.section >= SHN_LORESERVE) {
        symbol.section |= Symbol::kReserved;
    }
    if (file_->relocatable() && symbol.in_section() && !is_xcoff(*file_))
        symbol.address += file_->section(symbol.section).address;
    if (file_->machine() == EM_ARM && symbol.type == STT_FUNC) symbol.address &= ~uint64_t{1};
    return symbol;
}

Symbol SymbolTable::at(uint32_t index) const {
    Symbol symbol = nameless_at(index);
    symbol.name = name_at(index);
    return symbol;
}

std::vector<uint32_t> SymbolTable::find(std::string_view name) const {
    const std::string_view names = as_text(names_.bytes());
    std::vector<uint32_t> offsets;
    for (size_t at = 0; !name.empty() && (at = find_bytes(names, name, at)) != std::string_view::npos; ++at) {
        const uint8_t next = names_.data()[at + name.size()];  // the slack covers the end
        if (next == 0 || next == '.' || next == '@') offsets.push_back(static_cast<uint32_t>(at));
    }
    const OffsetSet wanted(std::move(offsets));
    std::vector<uint32_t> found;
    for (uint32_t index = 1, end = wanted.empty() ? 0 : size_; index < end; ++index) {
        if (wanted.contains(name_offset(index))) found.push_back(index);
    }
    return found;
}

std::vector<Symbol> SymbolTable::all() const {
    std::vector<Symbol> symbols;
    symbols.reserve(size_);
    for (uint32_t index = 0; index < size_; ++index) symbols.push_back(at(index));
    return symbols;
}

}  // namespace symtype::object
