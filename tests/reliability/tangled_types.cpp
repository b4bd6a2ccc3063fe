#include "reliability/tangled_types.h"

#include <fmt/format.h>

#include "queries/btf_blob.h"

namespace symtype::test {
namespace {

using Link = TangledTypes::Link;

// Type 1 is `int`, 2 is `struct root`, and the chain follows.
constexpr uint32_t kInt = 1;
constexpr uint32_t kRoot = 2;
constexpr uint32_t kFirst = 3;

struct Node {
    Link link;
    std::string name;
    uint32_t next;
    std::vector<std::string> members;
};

std::vector<Node> nodes_of(const TangledTypes& types) {
    std::vector<Node> nodes = {
        {Link::Struct, "root", kFirst, {types.link == Link::AnonymousStruct ? "" : "m"}}};
    for (uint32_t i = 0; i < types.length; ++i) {
        const bool is_named = types.link == Link::Typedef || types.link == Link::Struct;
        const uint32_t next = i + 1 < types.length ? kFirst + i + 1 : types.is_loop ? kFirst : kInt;
        // A function is passed by a pointer.
        const Link link = types.link == Link::Prototype && i % 2 == 0 ? Link::Pointer : types.link;
        nodes.push_back({link, is_named ? fmt::format("t{}", i) : "", next, {}});
        for (unsigned member = 0; member < types.fan_out; ++member)
            nodes.back().members.push_back(link == Link::Struct || next == kInt ? fmt::format("m{}", member)
                                                                                : "");
    }
    return nodes;
}

bool is_struct(const Node& node) { return node.link == Link::Struct || node.link == Link::AnonymousStruct; }

}  // namespace

std::string TangledTypes::btf() const {
    using btf::RecordKind;
    constexpr std::array kKinds = {RecordKind::Ptr,      RecordKind::Typedef, RecordKind::Const,
                                   RecordKind::Array,    RecordKind::Union,   RecordKind::Union,
                                   RecordKind::FuncProto};
    BtfBlob blob;
    for (const Node& node : nodes_of(*this)) {
        std::vector<uint32_t> tail;
        for (const std::string& member : node.members) {
            if (is_struct(node)) tail.insert(tail.end(), {blob.text(member), node.next, 0});
            if (node.link == Link::Prototype) tail.insert(tail.end(), {0, node.next});
        }
        if (node.link == Link::Array) tail = {node.next, kInt, 1};
        blob.add(kKinds[static_cast<size_t>(node.link)], node.name,
                 is_struct(node)            ? 8
                 : node.link == Link::Array ? 0
                                            : node.next,
                 tail);
    }
    blob.add(RecordKind::Var, "v", kRoot, {1});
    return blob.bytes();
}

std::string TangledTypes::ctf() const {
    constexpr std::array<uint32_t, 7> kKinds = {3, 10, 12, 4, 7, 7, 5};
    const auto info = [](uint32_t kind, size_t count) {
        return kind << 26 | 1U << 25 | static_cast<uint32_t>(count);
    };
    BtfBlob strings;
    std::vector<uint32_t> body = {strings.text("v"), kRoot, strings.text("int"), info(1, 0), 4, 1 << 24 | 32};
    for (const Node& node : nodes_of(*this)) {
        const size_t count = is_struct(node) || node.link == Link::Prototype ? node.members.size() : 0;
        body.insert(body.end(), {strings.text(node.name), info(kKinds[static_cast<size_t>(node.link)], count),
                                 is_struct(node)            ? 8
                                 : node.link == Link::Array ? 0
                                                            : node.next});
        for (size_t i = 0; i < count && is_struct(node); ++i)
            body.insert(body.end(), {strings.text(node.members[i]), 0, node.next});
        if (node.link == Link::Prototype) body.insert(body.end(), align_up(count, 2), node.next);
        if (node.link == Link::Array) body.insert(body.end(), {node.next, kInt, 1});
    }
    std::vector<uint8_t> out = {0xf2, 0xdf, 4, 2};
    out.resize(40);  // no names, and no parts before the variables
    for (const size_t field : {size_t{8}, body.size() * 4, strings.strings.size()})
        append_sized(out, 4, field, ByteOrder::Little);
    for (const uint32_t word : body) append_sized(out, 4, word, ByteOrder::Little);
    return std::string(as_text(out)) + strings.strings;
}

std::string TangledTypes::dwarf() const {
    // Codes 1 to 7 are those of the links.
    std::string text = R"(
        .data; .globl v; .type v, @object; .size v, 8; v: .quad 0
        .section .debug_abbrev
        .byte 1,0x0f,0,0x49,0x13,0,0, 2,0x16,0,3,8,0x49,0x13,0,0, 3,0x26,0,0x49,0x13,0,0, 4,1,1,0x49,0x13,0,0
        .byte 5,0x17,1,3,8,0x0b,0x0b,0,0, 6,0x17,1,0x0b,0x0b,0,0, 7,0x15,1,0x49,0x13,0x27,0x19,0,0
        .byte 8,0x11,1,0x13,0x0b,0,0, 9,0x24,0,3,8,0x0b,0x0b,0x3e,0x0b,0,0, 10,0x0d,0,3,8,0x49,0x13,0,0
        .byte 11,5,0,0x49,0x13,0,0, 12,0x21,0,0x37,0x0b,0,0, 13,0x34,0,3,8,0x49,0x13,0x3f,0x19,2,0x18,0,0, 0
        .section .debug_info
        .L0: .long .Lend - . - 4; .short 4; .long 0; .byte 8, 8, 12
        .byte 13; .asciz "v"; .long .L2 - .L0; .byte 9, 3; .quad v
        .L1: .byte 9; .asciz "int"; .byte 4, 5
    )";
    uint32_t id = kRoot;
    for (const Node& node : nodes_of(*this)) {
        const std::string next = fmt::format(".long .L{} - .L0;", node.next);
        text += fmt::format(".L{}: .byte {};", id++, static_cast<int>(node.link) + 1);
        if (!node.name.empty()) text += fmt::format(".asciz \"{}\";", node.name);
        text += is_struct(node) ? ".byte 8;" : next;
        for (const std::string& member : node.members) {
            if (is_struct(node)) text += fmt::format(".byte 10; .asciz \"{}\"; {}", member, next);
            if (node.link == Link::Prototype) text += ".byte 11;" + next;
        }
        text += node.link == Link::Array ? ".byte 12, 1, 0\n" : node.link > Link::Array ? ".byte 0\n" : "\n";
    }
    return text + ".byte 0; .Lend:\n";
}

}  // namespace symtype::test
