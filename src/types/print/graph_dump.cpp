#include "types/print/graph_dump.h"

#include <array>

#include "support/json_writer.h"
#include "support/printable.h"

namespace symtype {
namespace {

/// In the order of Flag's bits.
constexpr auto kFlagNames =
    std::to_array<std::string_view>({"incomplete", "signed", "character", "boolean", "complex", "decimal",
                                     "vector", "variadic", "attribute"});

/// Calls `field(name, value)` for all that a node says, besides its kind, name and members.
void describe(const Type& type, auto field) {
    constexpr std::array<std::string_view, 3> kLinkages = {"static", "global", "extern"};
    constexpr KindSet kSized = {Kind::Integer, Kind::Float, Kind::MemberPointer, Kind::Struct,
                                Kind::Union,   Kind::Enum,  Kind::DataSection};
    const bool sized = kSized.contains(type.kind);
    if (sized && !type.has(Flag::Incomplete)) field("size", type.size);
    if (type.kind == Kind::MemberPointer || (!sized && type.kind != Kind::Unknown))
        field("type", index_of(type.target));
    if (type.kind == Kind::Array) field("count", type.size);
    if (type.kind == Kind::Integer && type.detail != 0) {
        field("bit_size", type.bits().width);
        field("bit_offset", type.bits().offset);
    }
    if (type.is_declaration())
        field("linkage", type.detail < kLinkages.size() ? kLinkages[type.detail] : "unknown");
    if (type.kind == Kind::DeclTag && type.detail != kWholeDeclaration) field("component", type.detail);
    if (type.kind == Kind::Unknown) field("number", type.detail);
    for (size_t bit = 0; bit < kFlagNames.size(); ++bit) {
        if ((type.flags >> bit & 1) != 0) field(kFlagNames[bit], true);
    }
}

void describe(const Type& owner, const Member& member, auto field) {
    if (owner.kind == Kind::Enum) {
        if (owner.has(Flag::Signed)) return field("value", static_cast<int64_t>(member.value));
        return field("value", member.value);
    }
    field("type", index_of(member.type));
    if (owner.is_record()) {
        field("bit_offset", member.bit_offset());
        if (member.bit_width() != 0) field("bit_size", member.bit_width());
        if (member.is_base_class()) field("base_class", true);
    } else if (owner.kind == Kind::DataSection) {
        field("offset", member.extent_offset());
        field("size", member.extent_size());
    }
}

bool lists_members(const Type& type) {
    constexpr KindSet kWithMembers = {Kind::Struct, Kind::Union, Kind::Enum, Kind::Prototype,
                                      Kind::DataSection};
    return kWithMembers.contains(type.kind) && !type.has(Flag::Incomplete);
}

}  // namespace

void write_listing(const TypeGraph& graph, std::span<const TypeId> types, TextOutput& out) {
    const auto write_name = [&](NameId name) {
        out << '\'' << (name == NameId::None ? "(anon)" : printable(graph.name(name))) << '\'';
    };
    const auto field = [&]<typename Value>(std::string_view name, Value value) {
        out << ' ' << name;
        if constexpr (!std::same_as<Value, bool>) out << '=' << value;
    };
    std::vector<Member> scratch;
    for (const TypeId id : types) {
        const Type type = graph.type(id);
        out << '[' << index_of(id) << "] ";
        for (const char letter : kind_name(type.kind))
            out << (letter == ' ' ? '_' : static_cast<char>(letter - 'a' + 'A'));
        out << ' ';
        write_name(type.name);
        describe(type, field);
        for (const Member& member : lists_members(type) ? graph.members(id, scratch) : Members()) {
            out << "\n\t";
            write_name(member.name);
            describe(type, member, field);
        }
        out << '\n';
    }
}

void write_json(const TypeGraph& graph, std::span<const TypeId> types, std::string_view format,
                TextOutput& out) {
    JsonWriter json(out);
    const auto field = [&](std::string_view name, auto value) { json.field(name, value); };
    std::vector<Member> scratch;
    const auto write_type = [&](TypeId id) {
        const Type type = graph.type(id);
        json.field("id", index_of(id));
        json.field("kind", kind_name(type.kind));
        if (type.named()) json.field("name", graph.name(type.name));
        describe(type, field);
        if (!lists_members(type)) return;
        json.key("members").array([&] {
            for (const Member& member : graph.members(id, scratch)) {
                json.object([&] {
                    if (member.name != NameId::None) json.field("name", graph.name(member.name));
                    describe(type, member, field);
                });
            }
        });
    };
    json.object([&] {
        json.field("format", format);
        json.field("byte_order", graph.target().order == ByteOrder::Little ? "little" : "big");
        json.field("pointer_size", unsigned{graph.target().pointer_size});
        json.key("types").array([&] {
            for (const TypeId id : types) json.object([&] { write_type(id); });
        });
    });
}

}  // namespace symtype
