#pragma once

// What single entries say about types: the parts of the scan that need no context.

#include "dwarf/locations.h"
#include "types/dedup/unit.h"

namespace symtype::dwarf {

constexpr Kind modifier_kind(Tag tag) {
    if (tag == Tag::PointerType) return Kind::Pointer;
    switch (tag) {
        case Tag::ReferenceType:
            return Kind::Reference;
        case Tag::RvalueReferenceType:
            return Kind::RvalueReference;
        case Tag::VolatileType:
            return Kind::Volatile;
        case Tag::RestrictType:
            return Kind::Restrict;
        default:
            return Kind::Const;
    }
}

Type base_type(const UnitReader& reader, const Die& die, Unit& unit);

/// An atomic type, or one that C lacks. It keeps its size, or else stands for `target`.
Type other_type(const UnitReader& reader, Tag tag, const Die& die, TypeId target);

/// Zero if the bound is unknown or not constant.
uint64_t element_count(const UnitReader& reader, const Die& subrange);

/// As Member::place; nothing if it is known only at run time. `offset` is the entry's, for errors.
std::optional<uint64_t> member_place(const UnitReader& reader, const Die& member, bool is_base,
                                     uint64_t offset);

uint64_t wide_enumerator_value(const UnitReader& reader, const Die& enumerator);

/// The low 64 bits. A fixed-size form is not sign-extended here, since only the enum knows its sign.
inline uint64_t enumerator_value(const UnitReader& reader, const Die& enumerator) {
    if (enumerator.class_of(Field::Value) == ValueClass::Block) [[unlikely]]
        return wide_enumerator_value(reader, enumerator);
    return enumerator[Field::Value];
}

}  // namespace symtype::dwarf
