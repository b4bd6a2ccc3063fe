#include "ctf/view.h"

#include "ctf/kinds.h"

namespace symtype::ctf {
namespace {

/// More array dimensions than this, or modifiers below a slice, are taken for a loop.
constexpr size_t kMaxChain = 256;
/// In kinds_: CTF spells void as an integer without bits.
constexpr RecordKind kVoid{0xff};

bool is_variadic(Record function) { return function.vlen() != 0 && function.tail(function.vlen() - 1) == 0; }

bool has_negative_enumerator(Record record) {
    for (size_t i = 0; i < record.vlen(); ++i) {
        if (static_cast<int32_t>(record.tail(i * 2 + 1)) < 0) return true;
    }
    return false;
}

void decode_integer(uint32_t word, std::string_view name, Type& type) {
    const uint32_t format = word >> 24;
    type.set(Flag::Boolean, (format & kIntBool) != 0);
    type.set(Flag::Signed, (format & (kIntSigned | kIntBool)) == kIntSigned);  // gcc calls _Bool signed
    type.set(Flag::Character, (format & kIntChar) != 0 && !is_character_name(name));
    const IntegerBits bits{static_cast<uint16_t>(word), static_cast<uint8_t>(word >> 16)};
    if (bits.width != type.size * 8 || bits.offset != 0) type.set_bits(bits);
}

}  // namespace

View::View(std::shared_ptr<const Archive> archive)
    : archive_(std::move(archive)), made_{{.kind = Kind::Unknown}} {
    // Room that is never written costs nothing, whereas growing touches fresh pages over and over.
    size_t most = 1;
    for (const Archive::Entry& entry : archive_->entries()) most += entry.dict.words(Part::Types).size() / 3;
    records_.reserve(most);
    kinds_.reserve(most);
    kinds_.push_back(kVoid);
    parts_.reserve(archive_->entries().size());
    uint64_t names = 0;
    for (const Archive::Entry& entry : archive_->entries()) {
        const auto first = static_cast<uint32_t>(records_.size());
        entry.dict.for_each_record([&](uint32_t offset, Record record) {
            const bool is_void = record.kind() == RecordKind::Integer && (record.tail(0) & 0xffff) == 0 &&
                                 entry.dict.string(record.name()) == "void";
            records_.push_back(offset);
            kinds_.push_back(is_void ? kVoid : record.kind());
        });
        parts_.push_back({&entry.dict, entry.parent, first, static_cast<uint32_t>(records_.size() - first),
                          static_cast<uint32_t>(names)});
        names += entry.dict.bytes(Part::Strings).size();
        if (names >= kExternalBit || records_.size() >= kChildBit)
            fail(archive_->origin().describe(), "the dicts pass the limits of 2 GiB of names and 2^31 types");
    }
    is_inner_dimension_.resize(records_.size());
    for (size_t dict = 0; dict < parts_.size(); ++dict) {
        if (!archive_->entries()[dict].reversed_arrays) continue;
        for (uint32_t id = parts_[dict].first_id; id < parts_[dict].first_id + parts_[dict].count; ++id) {
            if (kinds_[id] != RecordKind::Array) continue;
            const uint32_t element = parts_[dict].dict->record_at(records_[id]).tail(0);
            if (element != 0 && kinds_[index_of(stored(parts_[dict], element))] == RecordKind::Array)
                restore_dimensions(TypeId{id});
        }
    }
    const object::ElfFile* elf = archive_->elf();
    target_.order = elf != nullptr ? elf->order() : parts_.front().dict->order();
    const std::optional<uint8_t> stated = archive_->pointer_size();
    target_.pointer_size = stated ? *stated : size_of_long();
}

uint8_t View::size_of_long() const {
    for (uint32_t id = 1; id < records_.size(); ++id) {
        if (kinds_[id] != RecordKind::Integer) continue;
        const Type integer = decode(TypeId{id});
        const std::string_view text = name(integer.name);
        if (integer.size == 4 && text.find("long") != std::string_view::npos) return 4;
    }
    return 8;
}

/// The inner records may be shared with other types, so the corrected ones are made anew.
void View::restore_dimensions(TypeId outermost) {
    std::vector<uint64_t> counts;
    TypeId element = outermost;
    for (; index_of(element) < kinds_.size() && kinds_[index_of(element)] == RecordKind::Array;) {
        if (counts.size() == kMaxChain) {
            fail(part_of(outermost).dict->origin().describe(), "corrupt: array {:#x} has over {} dimensions",
                 stored_as(outermost).id, kMaxChain);
        }
        if (!counts.empty()) is_inner_dimension_[index_of(element)] = true;
        const Type array = decode(element);
        counts.push_back(array.size);
        element = array.target;
    }
    if (counts.size() < 2) return;
    for (const uint64_t count : std::span(counts).first(counts.size() - 1)) {
        made_.push_back({.kind = Kind::Array, .target = element, .size = count});
        element = TypeId{size() - 1};
    }
    restored_arrays_[outermost] = {.kind = Kind::Array, .target = element, .size = counts.back()};
}

const View::DictPart& View::part_of(TypeId id) const {
    if (index_of(id) <= parts_.front().count) return parts_.front();
    return *(std::ranges::upper_bound(parts_, index_of(id), {}, &DictPart::first_id) - 1);
}

TypeId View::stored(const DictPart& part, uint32_t id) const {
    const bool own = (id >= kChildBit) == part.dict->is_child();
    const DictPart& holder = own ? part : parts_[part.parent];
    const uint32_t index = (own ? id & ~kChildBit : id) - 1;
    if (index >= holder.count) [[unlikely]] {
        fail(part.dict->origin().describe(), "corrupt{}: type {:#x} is referred to, but does not exist",
             &holder == &part ? "" : ", or of another parent", id);
    }
    return TypeId{holder.first_id + index};
}

TypeId View::reference(const DictPart& part, uint32_t id) const {
    if (id == 0) return TypeId{static_cast<uint32_t>(records_.size())};
    const TypeId found = stored(part, id);
    return kinds_[index_of(found)] == kVoid ? TypeId::Void : found;
}

TypeRef View::stored_as(TypeId id) const {
    if (index_of(id) >= kinds_.size()) return {};
    const DictPart& part = part_of(id);
    return {static_cast<uint32_t>(&part - parts_.data()),
            (index_of(id) - part.first_id + 1) | (part.dict->is_child() ? kChildBit : 0)};
}

NameId View::name_in(const DictPart& part, uint32_t reference) const {
    const Bytes own = part.dict->bytes(Part::Strings);
    if (reference < own.size() && own[reference] != 0) [[likely]]
        return NameId{part.first_name + reference};
    return part.dict->string(reference).empty() ? NameId::None : NameId{reference};
}

std::string_view View::name(NameId id) const {
    const uint32_t offset = index_of(id);
    if (offset == 0) return {};
    if (parts_.size() == 1 || offset >= kExternalBit) return parts_.front().dict->string(offset);
    const DictPart& part = *(std::ranges::upper_bound(parts_, offset, {}, &DictPart::first_name) - 1);
    return part.dict->string(offset - part.first_name);
}

Type View::type(TypeId id) const {
    if (index_of(id) >= records_.size()) return made_.at(index_of(id) - records_.size());
    switch (kinds_[index_of(id)]) {
        case RecordKind::Slice:
            return narrow_integer(part_of(id), record_at(id));
        case RecordKind::Array:
            if (const auto found = restored_arrays_.find(id); found != restored_arrays_.end())
                return found->second;
            [[fallthrough]];
        default:
            return decode(id);
    }
}

/// Any record but a slice, as it is stored.
Type View::decode(TypeId id) const {
    if (kinds_[index_of(id)] == kVoid) return {};
    const DictPart& part = part_of(id);
    const Record record = part.dict->record_at(records_[index_of(id)]);
    Type type{.kind = graph_kind(record.kind()), .name = name_in(part, record.name())};
    switch (record.kind()) {
        case RecordKind::Integer:
            type.size = record.size();
            decode_integer(record.tail(0), name(type.name), type);
            return type;
        case RecordKind::Float: {
            const FloatFormat format{static_cast<uint8_t>(record.tail(0) >> 24)};
            type.size = record.size();
            type.set(Flag::Complex,
                     format >= FloatFormat::Complex && format <= FloatFormat::LongDoubleComplex);
            return type;
        }
        case RecordKind::Array:
            return {.kind = Kind::Array, .target = reference(part, record.tail(0)), .size = record.tail(2)};
        case RecordKind::Function:
            type = {.kind = Kind::Prototype, .target = reference(part, record.target())};
            type.set(Flag::Variadic, is_variadic(record));
            type.member_count = record.vlen() - (is_variadic(record) ? 1 : 0);
            return type;
        case RecordKind::Enum:
            type.set(Flag::Signed, has_negative_enumerator(record));
            [[fallthrough]];
        case RecordKind::Struct:
        case RecordKind::Union:
            type.size = record.size();
            type.member_count = record.vlen();
            return type;
        case RecordKind::Forward:
            for (const RecordKind tagged : {RecordKind::Union, RecordKind::Enum}) {
                if (record.target() == static_cast<uint32_t>(tagged)) type.kind = graph_kind(tagged);
            }
            type.set(Flag::Incomplete);
            return type;
        case RecordKind::Typedef:
            type.target = reference(part, record.target());
            return type;
        case RecordKind::Unknown:
        case RecordKind::Slice:
            return {.kind = Kind::Unknown, .name = type.name};
        default:
            return {.kind = type.kind, .target = reference(part, record.target())};
    }
}

/// A slice that something other than a member cites has nowhere else to keep its width.
Type View::narrow_integer(const DictPart& part, Record slice) const {
    Type base{.kind = Kind::Typedef, .target = reference(part, slice.tail(0))};
    for (size_t steps = 0; steps < kMaxChain && base.is_modifier(); ++steps)
        base = index_of(base.target) < records_.size() ? decode(base.target) : Type{};
    Type type{.kind = Kind::Integer,
              .flags = base.flags,
              .name = base.kind == Kind::Integer ? base.name : NameId::None,
              .size = base.size};
    type.set(Flag::Incomplete, false);
    type.set_bits({slice.slice_width(), slice.slice_offset()});
    return type;
}

Member View::field(const DictPart& part, Record::Field field) const {
    TypeId type = reference(part, field.type);
    uint64_t width = 0;
    if (index_of(type) < kinds_.size() && kinds_[index_of(type)] == RecordKind::Slice) {
        const Record slice = record_at(type);
        type = reference(part_of(type), slice.tail(0));
        width = slice.slice_width();
        field.bit_offset += slice.slice_offset();
    }
    if (field.bit_offset > Member::kMaxBitOffset)
        fail(part.dict->origin().describe(), "a member is past the limit of 16 TiB in offset");
    return {name_in(part, field.name), type, Member::place(field.bit_offset, width)};
}

Members View::members(TypeId id, std::vector<Member>& scratch) const {
    scratch.clear();
    const RecordKind kind = index_of(id) < kinds_.size() ? kinds_[index_of(id)] : kVoid;
    if (kind < RecordKind::Function || kind > RecordKind::Enum) return scratch;
    const DictPart& part = part_of(id);
    const Record record = part.dict->record_at(records_[index_of(id)]);
    scratch.resize(record.vlen() - (kind == RecordKind::Function && is_variadic(record) ? 1 : 0));
    for (size_t i = 0; i < scratch.size(); ++i) {
        if (kind == RecordKind::Function) {
            scratch[i].type = reference(part, record.tail(i));
        } else if (kind == RecordKind::Enum) {
            scratch[i].name = name_in(part, record.tail(i * 2));
            scratch[i].value = static_cast<uint64_t>(sign_extend(record.tail(i * 2 + 1), 32));
        } else {
            scratch[i] = field(part, record.field(i));
        }
    }
    return scratch;
}

std::vector<TypeId> View::own_types(uint32_t dict) const {
    std::vector<TypeId> types;
    types.reserve(parts_[dict].count);
    for (uint32_t id = parts_[dict].first_id; id < parts_[dict].first_id + parts_[dict].count; ++id) {
        if (kinds_[id] != kVoid && kinds_[id] != RecordKind::Slice && !is_inner_dimension_[id])
            types.push_back(TypeId{id});
    }
    return types;
}

TypeId View::resolve_forward(TypeId id, uint32_t dict) const {
    if (id == TypeId::Void || index_of(id) >= records_.size() || kinds_[index_of(id)] != RecordKind::Forward)
        return id;
    const Type forward = type(id);
    for (const uint32_t part : {dict, parts_[dict].parent}) {
        const Tags& tags = tags_[part].get(tags_mutex_, [&] { return index_tags(parts_[part]); });
        const auto found = tags.find({record_kind(forward.kind), name(forward.name)});
        if (found != tags.end()) return found->second;
    }
    return id;
}

std::unique_ptr<View::Tags> View::index_tags(const DictPart& part) const {
    auto tags = std::make_unique<Tags>();
    for (uint32_t id = part.first_id; id < part.first_id + part.count; ++id) {
        const RecordKind kind = kinds_[id];
        if (kind != RecordKind::Struct && kind != RecordKind::Union && kind != RecordKind::Enum) continue;
        const Record record = part.dict->record_at(records_[id]);
        if (record.root()) tags->try_emplace({kind, part.dict->string(record.name())}, TypeId{id});
    }
    return tags;
}

}  // namespace symtype::ctf
