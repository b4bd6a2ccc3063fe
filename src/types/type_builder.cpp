#include "types/type_builder.h"

#include <bit>
#include <set>

#include "support/error.h"
#include "types/identifier.h"

namespace symtype {
namespace {

constexpr std::string_view kPlace = TypeBuilder::kPlace;
/// BTF's sizes and counts are 32-bit numbers.
constexpr uint64_t kMaxSize = UINT32_MAX;

void need_name(std::string_view text, std::string_view what) {
    if (text.empty()) fail(kPlace, "{} needs a name", what);
}

std::string_view no_keyword(std::string_view text) {
    if (std::ranges::find(kCKeywords, text) != kCKeywords.end())
        fail(kPlace, "'{}' is a keyword of C, so only a scalar can have that name", text);
    return text;
}

void need_record_kind(Kind kind) {
    if (kind != Kind::Struct && kind != Kind::Union)
        fail(kPlace, "the kind must be that of a struct or union");
}

std::string title_for(Kind kind, std::string_view text) {
    return fmt::format("{} {}", kind_name(kind), text.empty() ? "(no name)" : text);
}

bool fits_in(uint64_t value, uint64_t size, bool is_signed) {
    if (size == sizeof(value)) return true;
    const uint64_t range = uint64_t{1} << size * 8;
    return value + (is_signed ? range / 2 : 0) < range;
}

}  // namespace

TypeBuilder::TypeBuilder(Target target) { graph_.built_for = target; }

NameId TypeBuilder::intern(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) fail(kPlace, "a name cannot hold a NUL");
    const NameId id = graph_.names.intern(text);
    if (index_of(id) == names_.size()) names_.emplace_back(text);
    return id;
}

TypeId TypeBuilder::add_named(std::string_view text, Type node) {
    need_name(text, fmt::format("each {}", kind_name(node.kind)));
    node.name = intern(text);
    const auto known = identifiers_.find(node.name);
    if (known == identifiers_.end()) return identifiers_[node.name] = graph_.store.add(node);
    if (!type(known->second).same_fields(node)) fail(kPlace, "the name '{}' is taken", text);
    return known->second;
}

TypeId TypeBuilder::find_tag(Kind kind, NameId tag, bool defines) const {
    const auto known = tags_.find(tag);
    if (tag == NameId::None || known == tags_.end()) return TypeId::Void;
    const Type other = type(known->second);
    if (other.kind != kind || (defines && !other.has(Flag::Incomplete)))
        fail(kPlace, "{} exists already", title_for(other.kind, name(tag)));
    return known->second;
}

uint64_t TypeBuilder::size_for(TypeId id, std::string_view role) const {
    const std::optional<uint64_t> size = size_of(id);
    if (!size) fail(kPlace, "{} is void, a prototype, or not yet defined, and so has no size", role);
    return *size;
}

std::vector<Member> TypeBuilder::members_of(std::span<const Part> parts, std::string_view owner) {
    std::vector<Member> members;
    std::set<NameId> seen;
    for (const Part& part : parts) {
        const NameId id = members.emplace_back(Member{intern(no_keyword(part.name)), part.type}).name;
        if (id != NameId::None && !seen.insert(id).second)
            fail(kPlace, "{} has '{}' twice", owner, part.name);
    }
    return members;
}

TypeId TypeBuilder::scalar(std::string_view text, Type node) {
    const bool is_float = node.kind == Kind::Float;
    if ((!std::has_single_bit(node.size) && !(is_float && node.size == 12)) || node.size > 16 ||
        (is_float && node.size == 1))
        fail(kPlace, "'{}' cannot have a size of {}", text, node.size);
    return add_named(text, node);
}

TypeId TypeBuilder::derive(Kind kind, TypeId target) {
    if (!KindSet{Kind::Pointer, Kind::Const, Kind::Volatile, Kind::Restrict}.contains(kind))
        fail(kPlace, "only a pointer, const, volatile and restrict can be derived");
    if (kind == Kind::Restrict && core_kind(target) != Kind::Pointer)
        fail(kPlace, "only a pointer can be restrict");
    return graph_.store.add({.kind = kind, .target = target});
}

TypeId TypeBuilder::array(TypeId element, uint64_t count) {
    if (count > kMaxSize / std::max<uint64_t>(size_for(element, "an array's element"), 1))
        fail(kPlace, "an array of {} elements is past the limit of 4 GiB", count);
    return graph_.store.add({.kind = Kind::Array, .target = element, .size = count});
}

TypeId TypeBuilder::type_def(std::string_view text, TypeId target) {
    return add_named(no_keyword(text), {.kind = Kind::Typedef, .target = target});
}

TypeId TypeBuilder::prototype(TypeId result, std::span<const Part> parameters, bool variadic) {
    if (core_kind(result) == Kind::Array || core_kind(result) == Kind::Prototype)
        fail(kPlace, "a function cannot return an array or a function");
    for (const Part& parameter : parameters) {
        if (KindSet{Kind::Void, Kind::Prototype}.contains(core_kind(parameter.type)))
            fail(kPlace, "a parameter cannot be void or a function");
        if (parameter.name.empty() != parameters.front().name.empty())
            fail(kPlace, "either all the parameters of a prototype have a name, or none has");
        if (parameter.value != 0 || parameter.bit_width != 0)
            fail(kPlace, "a parameter has no offset or width");
    }
    Type node{.kind = Kind::Prototype, .target = result};
    node.set(Flag::Variadic, variadic);
    return graph_.store.add(node, members_of(parameters, "a prototype"));
}

TypeId TypeBuilder::enumeration(std::string_view text, uint64_t size, bool is_signed,
                                std::span<const Part> enumerators) {
    const std::string title = title_for(Kind::Enum, text);
    if (!std::has_single_bit(size) || size > 8) fail(kPlace, "{} cannot have a size of {}", title, size);
    if (enumerators.empty()) fail(kPlace, "{} needs an enumerator", title);
    Type node{.kind = Kind::Enum, .name = intern(no_keyword(text)), .size = size};
    node.set(Flag::Signed, is_signed);
    find_tag(Kind::Enum, node.name, true);
    std::vector<Member> members = members_of(enumerators, title);
    for (size_t at = 0; at < members.size(); ++at) {
        need_name(enumerators[at].name, "each enumerator");
        members[at].value = enumerators[at].value;
        if (!fits_in(members[at].value, size, is_signed))
            fail(kPlace, "the value of {} does not fit in {}", enumerators[at].name, title);
        if (identifiers_.contains(members[at].name))
            fail(kPlace, "the name '{}' is taken", enumerators[at].name);
    }
    const TypeId id = graph_.store.add(node, members);
    for (const Member& member : members) identifiers_[member.name] = id;
    return tags_[node.name] = id;
}

TypeId TypeBuilder::declare(Kind kind, std::string_view text) {
    need_record_kind(kind);
    need_name(text, "a struct or union that is only declared");
    Type node{.kind = kind, .name = intern(no_keyword(text))};
    node.set(Flag::Incomplete);
    const TypeId known = find_tag(kind, node.name, false);
    return known != TypeId::Void ? known : tags_[node.name] = graph_.store.add(node);
}

uint64_t TypeBuilder::check_field(const Part& field, std::string_view owner, uint64_t owner_size) const {
    const std::string role = fmt::format("member '{}' of {}", field.name, owner);
    const uint64_t type_bits = size_for(field.type, role) * 8;
    if (field.bit_width == 0 && field.value % 8 != 0) fail(kPlace, "{} does not start at a byte", role);
    if (field.bit_width != 0 && !KindSet{Kind::Integer, Kind::Enum}.contains(core_kind(field.type)))
        fail(kPlace, "{} is a bit-field, but no integer or enum", role);
    if (field.bit_width > type_bits) fail(kPlace, "{} is wider than its type", role);
    const uint64_t bits = field.bit_width != 0 ? field.bit_width : type_bits;
    if (!fits(field.value, bits, owner_size * 8))
        fail(kPlace, "{} reaches past its size of {}", role, owner_size);
    return field.value + bits;
}

TypeId TypeBuilder::record(Kind kind, std::string_view text, uint64_t size, std::span<const Part> fields) {
    need_record_kind(kind);
    const std::string title = title_for(kind, text);
    if (size > kMaxSize) fail(kPlace, "{} is past the limit of 4 GiB", title);
    const Type node{.kind = kind, .name = intern(no_keyword(text)), .size = size};
    const TypeId declared = find_tag(kind, node.name, true);
    std::vector<Member> members = members_of(fields, title);
    uint64_t end = 0;
    for (size_t at = 0; at < members.size(); ++at) {
        const Part& field = fields[at];
        if (kind == Kind::Union && field.value != 0)
            fail(kPlace, "member '{}' of {} is not at offset zero", field.name, title);
        if (kind == Kind::Struct && field.value < end)
            fail(kPlace, "member '{}' of {} starts before the end of the one before it", field.name, title);
        end = check_field(field, title, size);
        members[at].value = Member::place(field.value, field.bit_width);
    }
    if (declared == TypeId::Void) return tags_[node.name] = graph_.store.add(node, members);
    graph_.store.replace(declared, node, members);
    return declared;
}

void TypeBuilder::add_symbol(std::string_view text, TypeId declared) {
    need_name(text, "each symbol");
    if (identifiers_.contains(intern(no_keyword(text)))) fail(kPlace, "the name '{}' is taken", text);
    Type node{.kind = Kind::Variable, .target = declared, .detail = static_cast<uint32_t>(Linkage::Global)};
    if (core_kind(declared) == Kind::Prototype) {
        node.kind = Kind::Function;
        node.target = unqualified(declared);
    } else {
        size_for(declared, fmt::format("the type of '{}'", text));
    }
    add_named(text, node);
}

}  // namespace symtype
