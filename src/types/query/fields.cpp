#include "types/query/fields.h"

#include <algorithm>

namespace symtype {

const FieldResolver::Shape& FieldResolver::shape_of(TypeId id) {
    Shape& shape = recent_[index_of(id) % recent_.size()];
    if (shape.type == id) return shape;
    const TypeId unqualified = graph_.unqualified(id);
    const Type node = graph_.type(unqualified);
    return shape = {id, unqualified, bits_in(graph_.size_of(unqualified).value_or(0)),
                    node.kind == Kind::Integer ? node.bits() : IntegerBits{}, node.is_record()};
}

std::vector<Field> FieldResolver::fields_of(TypeId record) {
    const Members members = graph_.members(record, scratch_);
    std::vector<Field> fields;
    fields.reserve(members.size());
    for (const Member& member : members) {
        const Shape& shape = shape_of(member.type);
        // Old BTF and CTF give a bit-field an integer type of its own width.
        const uint32_t width = member.bit_width() != 0 ? member.bit_width() : shape.bits.width;
        fields.push_back({member.name, member.type, shape.unqualified,
                          member.bit_offset() + shape.bits.offset, width != 0 ? width : shape.bit_size,
                          width != 0, member.is_base_class(), shape.is_record});
    }
    if (!std::ranges::is_sorted(fields, {}, &Field::bit_offset))
        std::ranges::stable_sort(fields, {}, &Field::bit_offset);
    return fields;
}

}  // namespace symtype
