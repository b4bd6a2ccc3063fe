#include "dwarf/unit_reader.h"

namespace symtype::dwarf {

UnitReader::UnitReader(const UnitHeader& header, const AbbreviationTable& abbreviations,
                       const DebugFile* supplement)
    : header_(&header),
      abbreviations_(&abbreviations),
      supplement_(supplement),
      strings_(&header.file->section(SectionId::Str)),
      string_offsets_(&header.file->section(SectionId::StrOffsets)),
      bases_(header.inherited) {
    DieBuffer buffer;
    const Entry root = entry_at(header.header_size, buffer);
    if (root.abbreviation.role != Role::Root)
        fail(header.describe(root.offset), "corrupt: the unit has no root entry");
    const Die& die = root.die;
    read_bases(die);
    language_ = Language{static_cast<uint16_t>(die[Field::Language])};
    default_lower_bound_ = dwarf::default_lower_bound(language_);
    name_ = text(die, Field::Name);
    from_clang_ = text(die, Field::Producer).find("clang") != std::string_view::npos;
    id_ = die.has(Field::DwoId) ? die[Field::DwoId] : header.id;
    if (die.has(Field::DwoName) && !header.file->split()) {
        const Bases inherited{
            .addr = bases_.addr, .rnglists = die[Field::SplitRangesBase], .low_pc = bases_.low_pc};
        split_link_ = {std::string(text(die, Field::DwoName)), std::string(text(die, Field::CompDir)), id_,
                       inherited};
    }
}

void UnitReader::read_bases(const Die& root) {
    if (header_->file->split()) {
        // A split unit's tables start right after their headers, which DWARF 4's extension lacks.
        if (encoding().version < 5) return;
        const uint64_t length_size = encoding().offset_size == 8 ? 12 : 4;
        bases_.str_offsets += length_size + 4;
        bases_.loclists += length_size + 8;
        bases_.rnglists += length_size + 8;
        return;
    }
    bases_.str_offsets = root[Field::StrOffsetsBase];
    bases_.addr = root[Field::AddrBase];
    bases_.loclists = root[Field::LoclistsBase];
    bases_.rnglists = root[Field::RnglistsBase];
    bases_.low_pc = address(root, Field::LowPc).value_or(0);
}

Entry UnitReader::entry_at(uint64_t offset, DieBuffer& buffer) const {
    if (offset < header_->header_size || offset >= header_->size) {
        fail(header_->describe(0), "corrupt: a reference to offset {:#x} lies outside this unit", offset);
    }
    Cursor cursor(*header_->section, encoding().order, Bytes(header_->data(), header_->size).subspan(offset));
    const uint64_t code = cursor.uleb();
    const AbbreviationTable::Lookup table = abbreviations_->lookup(encoding().order);
    const Abbreviation abbreviation = table.find(code);
    if (abbreviation.role == Role::Undefined) {
        fail(header_->describe(offset), "corrupt: abbreviation {} is not defined", code);
    }
    const Die die = abbreviation.size != Abbreviation::kVariableSize
                        ? table.view(abbreviation, cursor.take(abbreviation.size).data())
                        : Die{abbreviations_->decode(abbreviation, cursor.position(), *header_, buffer).slots,
                              buffer.data(), encoding().order};
    return {abbreviation, die, static_cast<uint32_t>(offset)};
}

std::string_view UnitReader::indirect_text(Value value) const {
    switch (value.value_class) {
        case ValueClass::Absent:
            return {};
        case ValueClass::StrIndex:
            return strings_->string_at(string_offset(value.number));
        case ValueClass::LineStrOffset:
            return header_->file->section(SectionId::LineStr).string_at(value.number);
        case ValueClass::SupplementStrOffset:
            if (supplement_ == nullptr) {
                fail(header_->describe(0), "a string is in a supplementary file, but none is named");
            }
            return supplement_->section(SectionId::Str).string_at(value.number);
        default:
            fail(header_->describe(0), "corrupt: a name in this unit is not a string");
    }
}

std::optional<uint64_t> UnitReader::address(const Die& die, Field field) const {
    if (die.class_of(field) == ValueClass::Address) return die[field];
    if (die.class_of(field) == ValueClass::AddressIndex) return address_at_index(die[field]);
    return std::nullopt;
}

uint64_t UnitReader::address_at_index(uint64_t index) const {
    if (linked_file().split()) return 0;  // a .dwo file without its program
    const uint8_t width = encoding().address_size;
    return Cursor(linked_file().section(SectionId::Addr), encoding().order, bases_.addr + index * width)
        .sized(width);
}

}  // namespace symtype::dwarf
