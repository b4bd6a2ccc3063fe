#include "types/print/c_record_plan.h"

#include <algorithm>

namespace symtype {

uint8_t portable_scalar_size(const Type& type) {
    const uint64_t size = type.has(Flag::Complex) ? type.size / 2 : type.size;
    const bool exists = type.kind == Kind::Float ? (size == 4 || size == 8) && !type.has(Flag::Decimal)
                        : type.kind == Kind::Integer
                            ? std::has_single_bit(size) && size <= 16 && !type.has(Flag::Complex)
                            : type.kind == Kind::Enum && std::has_single_bit(size) && size <= 8;
    return exists ? static_cast<uint8_t>(size) : 0;
}

uint8_t RecordPlanner::alignment_of(TypeId id, unsigned depth) {
    uint8_t& known = alignments_[index_of(id)];
    if (known != 0) return known - 1;
    limit_.step(id, depth);
    const Type type = graph_.type(id);
    uint8_t alignment = 0;
    if (type.is_modifier() || type.kind == Kind::Array) {
        alignment = alignment_of(type.target, depth + 1);
        const uint64_t size = type.kind == Kind::Atomic ? graph_.size_of(id).value_or(0) : 0;
        if (std::has_single_bit(size) && size <= 16) alignment = static_cast<uint8_t>(size);
    } else if (type.is_record()) {
        alignment = type.has(Flag::Incomplete) ? 0 : plan(id, depth + 1).alignment;
    } else if (type.is_pointer()) {
        alignment = graph_.target().pointer_size;
    } else if (type.kind <= Kind::Enum && graph_.size_of(id)) {
        alignment = std::max<uint8_t>(portable_scalar_size(type), 1);
    }
    known = alignment + 1;
    return alignment;
}

RecordPlan RecordPlanner::plan(TypeId record, unsigned depth) {
    const Type type = graph_.type(record);
    const bool is_union = type.kind == Kind::Union;
    const uint64_t bit_size = bits_in(type.size);
    RecordPlan plan{.fields = resolver_.fields_of(record)};
    std::vector<Field>& fields = plan.fields;

    size_t kept = 0;
    for (size_t i = 0; i < fields.size(); ++i) {
        const Field field = fields[i];
        const uint8_t alignment = alignment_of(field.type, depth);
        const uint64_t start = is_union || kept == 0 ? 0 : fields[kept - 1].bit_end();
        const bool shares_bytes =
            field.is_base_class && i + 1 < fields.size() && fields[i + 1].bit_offset < field.bit_end();
        if (alignment == 0 || field.bit_offset < start || field.bit_end() > bit_size || shares_bytes)
            continue;
        if ((is_union && field.bit_offset != 0) || (!field.is_bit_field && field.bit_offset % 8 != 0))
            continue;
        if (field.name == NameId::None && !field.is_record) continue;
        const uint64_t unit = uint64_t{alignment} * 8;
        plan.packed |= (field.bit_offset & (unit - 1)) + (field.is_bit_field ? field.bit_size : unit) > unit;
        plan.alignment = std::max(plan.alignment, alignment);
        fields[kept++] = field;
    }
    fields.resize(kept);
    plan.packed |= type.size % plan.alignment != 0;
    if (plan.packed) plan.alignment = 1;

    // Targets disagree on the alignment of what is wider than a pointer, so that is never relied on.
    const uint64_t trusted = wide_ ? 8 : 4;
    const auto gap = [&](uint64_t from, uint64_t to, uint64_t alignment) {
        const uint64_t mask = alignment == 0 ? 0 : (plan.packed ? 1 : std::min(alignment, trusted)) * 8 - 1;
        return ((from + mask) & ~mask) == to ? 0 : to - from;
    };
    uint64_t end = 0;
    plan.padding.reserve(kept + 1);
    for (const Field& field : fields) {
        plan.padding.push_back(
            is_union ? 0
                     : gap(end, field.bit_offset, field.is_bit_field ? 0 : alignment_of(field.type, depth)));
        end = std::max(end, field.bit_end());
    }
    const uint64_t tail = gap(end, bit_size, plan.alignment);
    plan.padding.push_back(is_union && tail != 0 ? bit_size : tail);
    alignments_[index_of(record)] = plan.alignment + 1;
    return plan;
}

}  // namespace symtype
