#include "object/symbol_editor.h"

#include <algorithm>

#include "support/cursor.h"
#include "support/leb128.h"

namespace symtype::object {
namespace {

constexpr uint32_t kLlvmAddressSignificance = 0x6fff4c03;  // SHT_LLVM_ADDRSIG

}  // namespace

SymbolEditor::SymbolEditor(ElfEditor& editor)
    : editor_(editor), file_(editor.file()), table_(file_.find_section_of_type(SHT_SYMTAB)) {
    if (table_ == nullptr) fail(file_.name(), "cannot be edited: it has no symbol table");
    const Blob records = file_.contents(*table_);
    const size_t stride = file_.encoding().symbol_size();
    old_count_ = static_cast<uint32_t>(records.size() / stride);
    if (table_->info == 0 || table_->info > old_count_)
        fail(records.origin().describe(), "corrupt: the count of local symbols is wrong");
    symbols_.resize(old_count_);
    long_indices_.resize(old_count_);
    long_indices_table_ = file_.find_section_of_type(SHT_SYMTAB_SHNDX);
    if (long_indices_table_ != nullptr) {
        const Blob indices = file_.contents(*long_indices_table_);
        Cursor cursor(indices, file_.order());
        for (uint32_t& index : long_indices_) index = cursor.u32();
    }
    for (uint32_t number = 0; number < old_count_; ++number) {
        SymbolRecord& symbol = symbols_[number];
        transfer(FieldReader{records.data() + number * stride, file_.encoding()}, symbol);
        if (ELF64_ST_TYPE(symbol.info) != STT_SECTION) continue;
        section_symbols_.emplace(symbol.section == SHN_XINDEX ? long_indices_[number] : symbol.section,
                                 number);
    }
}

void SymbolEditor::set_type_and_size(uint32_t symbol, uint8_t type, uint64_t size) {
    SymbolRecord& record = symbols_.at(symbol);
    record.info = static_cast<uint8_t>(ELF64_ST_INFO(ELF64_ST_BIND(record.info), type));
    record.size = size;
}

uint32_t SymbolEditor::section_symbol(uint32_t section) {
    const auto [entry, is_new] = section_symbols_.emplace(section, symbols_.size());
    if (!is_new) return entry->second;
    const bool is_long = section >= SHN_LORESERVE;
    if (is_long && long_indices_table_ == nullptr)
        fail(file_.name(), "section {} needs a missing .symtab_shndx", section);
    symbols_.push_back({.info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION),
                        .section = static_cast<uint16_t>(is_long ? SHN_XINDEX : section)});
    long_indices_.push_back(is_long ? section : 0);
    return entry->second;
}

void SymbolEditor::set_relocations(uint32_t section, std::string_view name,
                                   std::vector<Relocation> relocations) {
    const auto old = std::ranges::find_if(
        file_.sections(), [&](const Section& each) { return each.type == SHT_RELA && each.info == section; });
    const Section header{.type = SHT_RELA,
                         .link = table_->index,
                         .info = section,
                         .flags = SHF_INFO_LINK,
                         .alignment = file_.encoding().word_size,
                         .entry_size = file_.encoding().relocation_size(true)};
    const uint32_t table =
        old != file_.sections().end() ? old->index : editor_.add_section(".rela" + std::string(name), header);
    new_relocations_[table] = std::move(relocations);
}

uint32_t SymbolEditor::final_number(uint32_t symbol) const {
    if (symbol >= old_count_) return table_->info + (symbol - old_count_);
    return symbol < table_->info ? symbol : symbol + static_cast<uint32_t>(symbols_.size() - old_count_);
}

void SymbolEditor::write_symbols() {
    std::rotate(symbols_.begin() + table_->info, symbols_.begin() + old_count_, symbols_.end());
    std::rotate(long_indices_.begin() + table_->info, long_indices_.begin() + old_count_,
                long_indices_.end());
    std::vector<uint8_t> records;
    for (SymbolRecord& symbol : symbols_) transfer(FieldWriter{records, file_.encoding()}, symbol);
    editor_.set_contents(table_->index, std::move(records));
    editor_.set_info(table_->index, table_->info + static_cast<uint32_t>(symbols_.size() - old_count_));
    if (long_indices_table_ == nullptr) return;
    std::vector<uint8_t> indices;
    for (const uint32_t index : long_indices_) append_sized(indices, 4, index, file_.order());
    editor_.set_contents(long_indices_table_->index, std::move(indices));
}

void SymbolEditor::write_relocations(uint32_t table, const std::vector<Relocation>& relocations,
                                     bool has_addends) {
    std::vector<uint8_t> records;
    FieldWriter fields{records, file_.encoding()};
    for (const Relocation& relocation : relocations) {
        const uint64_t symbol = final_number(relocation.symbol);
        fields.words(relocation.offset, symbol << (file_.encoding().wide() ? 32 : 8) | relocation.type);
        if (has_addends) fields.words(static_cast<uint64_t>(relocation.addend));
    }
    editor_.set_contents(table, std::move(records));
}

void SymbolEditor::renumber(const Section& section) {
    if (RelocationTable::is_table(section)) {
        const RelocationTable table(file_, section);
        std::vector<Relocation> relocations(table.size());
        for (size_t index = 0; index < table.size(); ++index) relocations[index] = table[index];
        write_relocations(section.index, relocations, table.has_addends());
    } else if (section.type == SHT_GROUP) {
        editor_.set_info(section.index, final_number(section.info));
    } else if (section.type == kLlvmAddressSignificance) {
        const Blob old = file_.contents(section);
        std::vector<uint8_t> numbers;
        for (Cursor cursor(old, file_.order()); !cursor.done();)
            append_uleb(numbers, final_number(static_cast<uint32_t>(cursor.uleb())));
        editor_.set_contents(section.index, std::move(numbers));
    } else if (section.type != SHT_SYMTAB_SHNDX) {
        fail(file_.name(), "cannot be edited: section {} refers to symbols in an unknown way", section.name);
    }
}

void SymbolEditor::commit() {
    for (const Section& section : file_.sections()) {
        const bool is_affected =
            symbols_.size() != old_count_ && section.link == table_->index && section.index != 0;
        if (is_affected && !new_relocations_.contains(section.index)) renumber(section);
    }
    for (const auto& [table, relocations] : new_relocations_) write_relocations(table, relocations, true);
    write_symbols();
}

}  // namespace symtype::object
