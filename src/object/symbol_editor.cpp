#include "object/symbol_editor.h"

#include <algorithm>
#include <numeric>

#include "support/cursor.h"
#include "support/leb128.h"

namespace symtype::object {
namespace {

constexpr uint32_t kLlvmAddressSignificance = 0x6fff4c03;  // SHT_LLVM_ADDRSIG

/// The bytes of a relocation that hold its symbol and its type.
struct InfoField {
    Encoding encoding;

    [[nodiscard]] size_t offset() const { return encoding.word_size; }
    [[nodiscard]] unsigned type_bits() const { return encoding.wide() ? 32 : 8; }
};

/// A kernel's debug sections have millions of relocations, of which few change.
void renumber_relocations(std::span<uint8_t> records, size_t stride, InfoField field,
                          std::span<const uint32_t> numbers) {
    const auto [order, width] = field.encoding;
    const unsigned shift = field.type_bits();
    for (size_t at = 0; at + stride <= records.size(); at += stride) {
        uint8_t* place = &records[at + field.offset()];
        const uint64_t info = load_sized(place, width, order);
        const uint64_t old = info >> shift;
        if (old < numbers.size() && numbers[old] != old)
            store_sized(place, width, info ^ ((old ^ numbers[old]) << shift), order);
    }
}

}  // namespace

SymbolEditor::SymbolEditor(ElfEditor& editor)
    : editor_(editor), file_(editor.file()), table_(file_.find_section_of_type(SHT_SYMTAB)) {
    if (table_ == nullptr) fail(file_.name(), "cannot be edited: it has no symbol table");
    const Blob records = file_.contents(*table_);
    const size_t stride = file_.encoding().symbol_size();
    const auto old_count = static_cast<uint32_t>(records.size() / stride);
    if (table_->info == 0 || table_->info > old_count)
        fail(records.origin().describe(), "corrupt: the count of local symbols is wrong");
    symbols_.resize(old_count);
    long_indices_.resize(old_count);
    order_.resize(old_count);
    std::iota(order_.begin(), order_.end(), 0);
    first_global_ = table_->info;
    long_indices_table_ = file_.find_section_of_type(SHT_SYMTAB_SHNDX);
    if (long_indices_table_ != nullptr) {
        const Blob indices = file_.contents(*long_indices_table_);
        Cursor cursor(indices, file_.order());
        for (uint32_t& index : long_indices_) index = cursor.u32();
    }
    for (uint32_t number = 0; number < old_count; ++number) {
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
    has_changes_ = true;
}

void SymbolEditor::replace_symbol(uint32_t number, const Symbol& symbol) {
    const bool is_long = symbol.section >= SHN_LORESERVE && symbol.in_section();
    if (is_long && long_indices_table_ == nullptr)
        fail(file_.name(), "section {} needs a missing .symtab_shndx", symbol.section);
    symbols_.at(number) = {
        .name_offset = symbol.name.empty() ? 0 : editor_.add_string(table_->link, symbol.name),
        .info = static_cast<uint8_t>(ELF64_ST_INFO(symbol.binding, symbol.type)),
        .section = static_cast<uint16_t>(is_long ? SHN_XINDEX : symbol.section),
        .value = symbol.value,
        .size = symbol.size};
    long_indices_[number] = is_long ? symbol.section : 0;
    has_changes_ = true;
}

uint32_t SymbolEditor::add_symbol(const Symbol& symbol) {
    const auto number = static_cast<uint32_t>(symbols_.size());
    symbols_.emplace_back();
    long_indices_.emplace_back();
    replace_symbol(number, symbol);
    order_.push_back(number);
    if (symbol.binding == STB_LOCAL) std::swap(order_[first_global_++], order_.back());
    return number;
}

uint32_t SymbolEditor::section_symbol(uint32_t section) {
    const auto [entry, is_new] = section_symbols_.try_emplace(section);
    if (is_new) entry->second = add_symbol({.section = section, .type = STT_SECTION});
    return entry->second;
}

void SymbolEditor::set_relocations(uint32_t section, std::string_view name,
                                   std::vector<Relocation> relocations) {
    const auto old = std::ranges::find_if(
        file_.sections(), [&](const Section& each) { return each.type == SHT_RELA && each.info == section; });
    set_table(old != file_.sections().end() ? old->index : add_table(section, ".rela" + std::string(name), 0),
              std::move(relocations));
}

void SymbolEditor::set_table(uint32_t table, std::vector<Relocation> relocations) {
    new_relocations_[table] = std::move(relocations);
}

uint32_t SymbolEditor::add_table(uint32_t section, std::string_view name, uint64_t flags) {
    return editor_.add_section(name, {.type = SHT_RELA,
                                      .link = table_->index,
                                      .info = section,
                                      .flags = SHF_INFO_LINK | flags,
                                      .alignment = file_.encoding().word_size,
                                      .entry_size = file_.encoding().relocation_size(true)});
}

void SymbolEditor::void_relocation(uint32_t table, uint64_t index) {
    const InfoField field{file_.encoding()};
    const size_t stride = field.encoding.relocation_size(file_.section(table).type == SHT_RELA);
    const size_t type_size = field.type_bits() / 8;
    const size_t within = file_.order() == ByteOrder::Little ? 0 : field.encoding.word_size - type_size;
    constexpr std::array<uint8_t, 4> kNone{};  // on every machine
    editor_.overwrite(table, index * stride + field.offset() + within, Bytes(kNone).first(type_size));
}

void SymbolEditor::write_symbols() {
    std::vector<uint8_t> records;
    records.reserve(order_.size() * file_.encoding().symbol_size());
    for (const uint32_t number : order_) transfer(FieldWriter{records, file_.encoding()}, symbols_[number]);
    editor_.set_contents(table_->index, std::move(records));
    editor_.set_info(table_->index, first_global_);
    if (long_indices_table_ == nullptr) return;
    std::vector<uint8_t> indices;
    for (const uint32_t number : order_) append_sized(indices, 4, long_indices_[number], file_.order());
    editor_.set_contents(long_indices_table_->index, std::move(indices));
}

void SymbolEditor::write_relocations(uint32_t table, const std::vector<Relocation>& relocations,
                                     const Numbers& numbers) {
    const InfoField field{file_.encoding()};
    std::vector<uint8_t> records;
    records.reserve(relocations.size() * field.encoding.relocation_size(true));
    FieldWriter fields{records, field.encoding};
    for (const Relocation& relocation : relocations) {
        if (relocation.symbol >= numbers->size())
            fail(file_.name(), "corrupt: a relocation names symbol {}", relocation.symbol);
        const uint64_t symbol = (*numbers)[relocation.symbol];
        fields.words(relocation.offset, symbol << field.type_bits() | relocation.type,
                     static_cast<uint64_t>(relocation.addend));
    }
    editor_.set_contents(table, std::move(records));
}

void SymbolEditor::renumber(const Section& section, const Numbers& numbers) {
    const auto final_number = [&](uint64_t old) {
        if (old >= numbers->size())
            fail(file_.name(), "corrupt: section {} names symbol {}", section.name, old);
        return (*numbers)[old];
    };
    if (RelocationTable::is_table(section)) {
        const InfoField field{file_.encoding()};
        const size_t stride = field.encoding.relocation_size(section.type == SHT_RELA);
        editor_.add_filter(section.index, [=](std::span<uint8_t> records) {
            renumber_relocations(records, stride, field, *numbers);
        });
    } else if (section.type == SHT_GROUP) {
        editor_.set_info(section.index, final_number(section.info));
    } else if (section.type == kLlvmAddressSignificance) {
        const Blob old = file_.contents(section);
        std::vector<uint8_t> significant;
        for (Cursor cursor(old, file_.order()); !cursor.done();)
            append_uleb(significant, final_number(cursor.uleb()));
        editor_.set_contents(section.index, std::move(significant));
    } else if (section.type != SHT_SYMTAB_SHNDX) {
        fail(file_.name(), "cannot be edited: section {} refers to symbols in an unknown way", section.name);
    }
}

void SymbolEditor::commit() {
    const auto numbers = std::make_shared<std::vector<uint32_t>>(order_.size());
    for (uint32_t place = 0; place < order_.size(); ++place) (*numbers)[order_[place]] = place;
    for (const Section& section : file_.sections()) {
        const bool is_affected =
            first_global_ != table_->info && section.link == table_->index && section.index != 0;
        if (is_affected && !new_relocations_.contains(section.index)) renumber(section, numbers);
    }
    for (auto& [table, relocations] : new_relocations_)
        write_relocations(table, std::exchange(relocations, {}), numbers);
    if (has_changes_) write_symbols();
}

}  // namespace symtype::object
