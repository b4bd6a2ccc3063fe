#include "btf/view.h"

#include "btf/kinds.h"
#include "support/offset_set.h"

namespace symtype::btf {
namespace {

bool is_variadic(Record prototype) {
    if (prototype.vlen() == 0) return false;
    const uint32_t* last = prototype.element(prototype.vlen() - 1);
    return last[0] == 0 && last[1] == 0;
}

void decode_integer(uint32_t word, Type& type) {
    type.set(Flag::Signed, (word & kIntSigned) != 0);
    type.set(Flag::Character, (word & kIntChar) != 0);
    type.set(Flag::Boolean, (word & kIntBool) != 0);
    const IntegerBits bits{static_cast<uint8_t>(word), static_cast<uint8_t>(word >> 16)};
    if (bits.width != type.size * 8 || bits.offset != 0) type.set_bits(bits);
}

uint64_t member_value(Record record, const uint32_t* element) {
    switch (record.kind()) {
        case RecordKind::Struct:
        case RecordKind::Union:
            return record.flag() ? Member::place(element[2] & 0xffffff, element[2] >> 24)
                                 : Member::place(element[2]);
        case RecordKind::Enum:
            return record.flag() ? static_cast<uint64_t>(sign_extend(element[1], 32)) : element[1];
        case RecordKind::Enum64:
            return element[1] | uint64_t{element[2]} << 32;
        case RecordKind::Datasec:
            return Member::extent(element[1], element[2]);
        default:
            return 0;
    }
}

}  // namespace

std::optional<uint8_t> size_of_long(const File& file) {
    for (uint32_t id = 1; id < file.end_id(); ++id) {
        const Record record = file.record(id);
        if (record.kind() != RecordKind::Int || (record.size() != 4 && record.size() != 8)) continue;
        const std::string_view name = file.string(record.name());
        const size_t first = name.find("long");
        if (first != std::string_view::npos && first == name.rfind("long"))
            return static_cast<uint8_t>(record.size());
    }
    return std::nullopt;
}

View::View(std::shared_ptr<const File> file, std::optional<uint8_t> pointer_size)
    : file_(std::move(file)),
      pointer_size_(pointer_size ? *pointer_size : size_of_long(*file_).value_or(8)) {}

TypeId View::checked(uint32_t id) const {
    if (id >= size()) static_cast<void>(file_->record(id));  // throws
    return TypeId{id};
}

bool View::is_plain_int(uint32_t id) const {
    const Record record = file_->record(id);
    return record.kind() == RecordKind::Int && record.tail()[0] == (kIntSigned | 32) &&
           file_->string(record.name()) == "int";
}

Type View::type(TypeId id) const {
    const Record record = file_->record(index_of(id));
    Type type{
        .kind = graph_kind(record), .name = NameId{record.name()}, .member_count = record.element_count()};
    if (record.layout().has_target) {
        type.target = checked(record.target());
    } else if (record.is_forward() &&
               (record.kind() == RecordKind::Fwd || (record.size() == 4 && type.named()))) {
        type.set(Flag::Incomplete);
        return type;
    } else {
        type.size = record.size();
    }
    switch (type.kind) {
        case Kind::Integer:
            decode_integer(record.tail()[0], type);
            break;
        case Kind::Array:
            type.target = checked(record.tail()[0]);
            type.size = record.tail()[2];
            type.member_count = is_plain_int(record.tail()[1]) ? 0 : 1;
            break;
        case Kind::Enum:
            type.set(Flag::Signed, record.flag());
            break;
        case Kind::Prototype:
            type.set(Flag::Variadic, is_variadic(record));
            if (type.has(Flag::Variadic)) --type.member_count;
            break;
        case Kind::Function:
            type.detail = record.vlen();
            break;
        case Kind::Variable:
            type.detail = record.tail()[0];
            break;
        case Kind::DeclTag:
            type.detail = record.tail()[0];
            [[fallthrough]];
        case Kind::TypeTag:
            type.set(Flag::Attribute, record.flag());
            break;
        case Kind::Unknown:
            return {.kind = Kind::Unknown, .name = type.name, .detail = static_cast<uint32_t>(record.kind())};
        default:
            break;
    }
    return type;
}

std::vector<TypeId> View::select(KindSet kinds, std::optional<std::string_view> wanted) const {
    std::vector<TypeId> found;
    if (wanted) {
        // A name stands at few offsets. Finding those first reads the strings in order, and only once.
        const OffsetSet offsets(file_->find_string(*wanted));
        if (offsets.empty()) return found;
        file_->for_each_record([&](uint32_t id, Record record) {
            if (offsets.contains(record.name()) && kinds.contains(graph_kind(record)))
                found.push_back(TypeId{id});
        });
        return found;
    }
    // Kinds follow each other at random, so this loop does without branches.
    std::array<bool, 256> is_wanted{};
    for (uint32_t top = 0; top < is_wanted.size(); ++top) {
        const std::array<uint32_t, kCommonWords> words = {0, top << 24, 0};
        is_wanted[top] = kinds.contains(graph_kind(Record(words.data())));
    }
    const auto ids = std::make_unique_for_overwrite<TypeId[]>(size());
    size_t count = 0;
    file_->for_each_record([&](uint32_t id, Record record) {
        ids[count] = TypeId{id};
        count += is_wanted[record.info() >> 24] ? 1U : 0U;
    });
    return {ids.get(), ids.get() + count};
}

Members View::members(TypeId id, std::vector<Member>& scratch) const {
    const Record record = file_->record(index_of(id));
    const KindLayout& layout = record.layout();
    scratch.clear();
    if (record.kind() == RecordKind::Array && !is_plain_int(record.tail()[1])) {
        scratch.push_back({NameId::None, TypeId{record.tail()[1]}});
    }
    const bool variadic = record.kind() == RecordKind::FuncProto && is_variadic(record);
    for (uint32_t i = 0, count = record.element_count() - (variadic ? 1 : 0); i < count; ++i) {
        const uint32_t* element = record.element(i);
        scratch.push_back(
            {NameId{layout.element_has_name ? element[0] : 0},
             layout.element_id == KindLayout::kNone ? TypeId::Void : checked(element[layout.element_id]),
             member_value(record, element)});
    }
    return scratch;
}

}  // namespace symtype::btf
