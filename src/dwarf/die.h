#pragma once

#include <array>

#include "dwarf/constants.h"
#include "support/bytes.h"

namespace symtype::dwarf {

/// The attributes that the reader looks at. Those that never meet in one entry share a number.
enum class Field : uint8_t {
    Name,
    Type,
    ByteSize,
    BitSize,
    BitOffset,
    DataBitOffset,
    Location,  ///< Also DW_AT_data_member_location
    Value,     ///< DW_AT_const_value, DW_AT_count
    Encoding,
    Declaration,
    External,
    Artificial,
    Origin,  ///< DW_AT_abstract_origin, DW_AT_specification, DW_AT_import
    Signature,
    LowPc,
    Ranges,
    LinkageName,
    Annotation,

    UpperBound = BitSize,
    LowerBound = BitOffset,
    Vector = Encoding,
    Prototyped = Encoding,
    CallingConvention = DataBitOffset,

    // Of a unit's root.
    Language = Type,
    Producer = ByteSize,
    CompDir = BitSize,
    DwoName = BitOffset,
    DwoId = DataBitOffset,
    StrOffsetsBase = Location,
    AddrBase = Value,
    LoclistsBase = Encoding,
    RnglistsBase = Declaration,
    SplitRangesBase = External,
    StmtList = Artificial,
};

inline constexpr size_t kFieldCount = static_cast<size_t>(Field::Annotation) + 1;

/// What an attribute's number means.
enum class ValueClass : uint8_t {
    Absent,
    Unsigned,
    Signed,
    Address,
    AddressIndex,
    Block,       ///< An extent of the unit: see Extent.
    InlineText,  ///< The same.
    StrOffset,
    LineStrOffset,
    SupplementStrOffset,
    StrIndex,
    UnitReference,
    SectionReference,
    SupplementReference,
    SignatureReference,
    SectionOffset,
    ListIndex,
};

/// Some bytes of a unit, packed into an attribute's number.
struct Extent {
    uint32_t offset;
    uint32_t size;
};

/// Where to find one field of an entry: its value is the `width` bytes that a whole word at `offset` ends
/// with (big-endian) or starts with, plus `constant`. An absent field thus reads as zero, without a branch.
struct Slot {
    int16_t offset = 0;
    uint8_t width = 0;
    ValueClass value_class = ValueClass::Absent;
    uint32_t constant = 0;
};

/// The last takes the attributes that nobody wants.
using Slots = std::array<Slot, kFieldCount + 1>;

/// One attribute, taken out of its entry.
struct Value {
    uint64_t number = 0;
    ValueClass value_class = ValueClass::Absent;

    [[nodiscard]] bool present() const { return value_class != ValueClass::Absent; }
};

/// A debugging information entry. It borrows from its unit, or from the DieBuffer that it was decoded into.
struct Die {
    const Slot* slots;
    const uint8_t* data;
    ByteOrder order;

    [[nodiscard]] const Slot& slot(Field field) const { return slots[static_cast<size_t>(field)]; }
    [[nodiscard]] ValueClass class_of(Field field) const { return slot(field).value_class; }
    [[nodiscard]] bool has(Field field) const { return class_of(field) != ValueClass::Absent; }
    [[nodiscard]] bool is_constant(Field field) const {
        return class_of(field) == ValueClass::Unsigned || class_of(field) == ValueClass::Signed;
    }

    [[nodiscard]] Value value(Field field) const { return {(*this)[field], class_of(field)}; }
    [[nodiscard]] uint64_t operator[](Field field) const {
        static constexpr std::array<uint64_t, 9> kMasks = {
            0,           0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
            ~uint64_t{0}};
        const Slot& where = slot(field);
        return (load<uint64_t>(data + where.offset, order) & kMasks[where.width]) + where.constant;
    }
};

/// Room to decode an entry whose attributes vary in length.
struct DieBuffer {
    std::array<uint64_t, kFieldCount + 1> values{};
    Slots slots;  ///< For DW_FORM_indirect, whose class only the entry knows.

    [[nodiscard]] const uint8_t* data() const { return reinterpret_cast<const uint8_t*>(values.data()); }
};

}  // namespace symtype::dwarf
