#include "dwarf/type_entries.h"

#include <algorithm>

namespace symtype::dwarf {

Type base_type(const UnitReader& reader, const Die& die, Unit& unit) {
    const std::string_view name = reader.text(die, Field::Name);
    Type type{.kind = Kind::Integer,
              .name = unit.name(name.empty() ? "__unknown__" : name),
              .size = die[Field::ByteSize]};
    if (!die.has(Field::ByteSize)) type.size = (die[Field::BitSize] + 7) / 8;
    switch (BaseEncoding{static_cast<uint8_t>(die[Field::Encoding])}) {
        case BaseEncoding::Boolean:
            type.set(Flag::Boolean);
            break;
        case BaseEncoding::Signed:
        case BaseEncoding::SignedChar:
        case BaseEncoding::SignedFixed:
            type.set(Flag::Signed);
            break;
        case BaseEncoding::Float:
        case BaseEncoding::ImaginaryFloat:
            type.kind = Kind::Float;
            break;
        case BaseEncoding::ComplexFloat:
            type.kind = Kind::Float;
            type.set(Flag::Complex);
            break;
        case BaseEncoding::DecimalFloat:
            type.kind = Kind::Float;
            type.set(Flag::Decimal);
            break;
        case BaseEncoding::GnuComplexInteger:
            type.set(Flag::Complex);
            type.set(Flag::Signed);
            break;
    }
    return type;
}

Type other_type(const UnitReader& reader, Tag tag, const Die& die, TypeId target) {
    const uint64_t size = die.is_constant(Field::ByteSize) ? die[Field::ByteSize] : 0;
    if (tag == Tag::AtomicType) return {.kind = Kind::Atomic, .target = target};
    if (tag == Tag::PtrToMemberType) return {.kind = Kind::MemberPointer, .target = target, .size = size};
    if (tag == Tag::UnspecifiedType && reader.text(die, Field::Name) == "decltype(nullptr)")
        return {.kind = Kind::Pointer};
    if (size != 0) return {.kind = Kind::Struct, .size = size};
    return {.kind = Kind::Alias, .target = target};
}

uint64_t element_count(const UnitReader& reader, const Die& subrange) {
    if (subrange.is_constant(Field::Value))
        return static_cast<int64_t>(subrange[Field::Value]) < 0 ? 0 : subrange[Field::Value];
    if (!subrange.is_constant(Field::UpperBound)) return 0;
    if (subrange.has(Field::LowerBound) && !subrange.is_constant(Field::LowerBound)) return 0;
    const uint64_t lower = subrange.has(Field::LowerBound)
                               ? subrange[Field::LowerBound]
                               : static_cast<uint64_t>(reader.default_lower_bound());
    uint64_t count = subrange[Field::UpperBound] - lower + 1;
    // An empty array's bound is -1, which g++ writes as an unsigned word.
    if (reader.encoding().address_size == 4) count &= UINT32_MAX;
    return static_cast<int64_t>(count) < 0 ? 0 : count;
}

std::optional<uint64_t> member_place(const UnitReader& reader, const Die& member, bool is_base,
                                     uint64_t offset) {
    const std::optional<uint64_t> bytes = member_offset(reader, member);
    if (!bytes) return std::nullopt;
    const uint64_t width = member[Field::BitSize];
    uint64_t bits = *bytes * 8 + member[Field::DataBitOffset];
    if (member.has(Field::BitOffset)) {
        // Before DWARF 4, the offset counts from the top bit of a storage unit. It is negative where a packed
        // field sticks out of that.
        const uint64_t from_top = member[Field::BitOffset];
        if (reader.encoding().order == ByteOrder::Big) {
            bits += from_top;
        } else if (member.has(Field::ByteSize)) {
            bits += member[Field::ByteSize] * 8 - from_top - width;
        } else {
            fail(reader.header().describe(offset),
                 "the bit-field has DW_AT_bit_offset, but no DW_AT_byte_size");
        }
    }
    if (*bytes > Member::kMaxBitOffset / 8 || bits > Member::kMaxBitOffset || width > Member::kMaxBitWidth) {
        fail(reader.header().describe(offset),
             "the member is past the limits of 16 TiB in offset and 65535 bits in width");
    }
    return Member::place(bits, width, is_base);
}

uint64_t wide_enumerator_value(const UnitReader& reader, const Die& enumerator) {
    Cursor bytes = reader.block(enumerator, Field::Value);
    const size_t width = std::min<size_t>(bytes.remaining(), 8);
    if (bytes.order() == ByteOrder::Big) bytes.skip(bytes.remaining() - width);
    return width == 0 ? 0 : bytes.sized(width);
}

}  // namespace symtype::dwarf
