#include <algorithm>

#include "dwarf/scan.h"

namespace symtype::dwarf {
namespace {

/// Longer chains of annotations are taken for loops.
constexpr unsigned kMaxChain = 10000;

/// Settles an enum's sign and values, so that compilers and DWARF versions agree on them. One of up to four
/// bytes counts as signed only if a value is negative, as in BTF.
void finish_enum(TypeStore& store, Type& type) {
    const bool has_underlying = type.target != TypeId::Void;
    const Type& underlying = store.unqualified(std::exchange(type.target, TypeId::Void));
    if (type.size == 0) type.size = underlying.size;
    const bool may_be_negative = (has_underlying ? underlying : type).has(Flag::Signed);
    const auto bits = static_cast<unsigned>(std::clamp<uint64_t>(type.size, 1, 8) * 8);
    bool any_negative = false;
    for (Member& enumerator : store.members_of(type)) {
        if (!may_be_negative) {
            enumerator.value &= ~uint64_t{0} >> (64 - bits);
        } else if (has_underlying) {
            enumerator.value = static_cast<uint64_t>(sign_extend(enumerator.value, bits));
        }
        any_negative |= may_be_negative && static_cast<int64_t>(enumerator.value) < 0;
    }
    type.set(Flag::Signed, type.size > 4 && has_underlying ? may_be_negative : any_negative);
}

/// clang pads a small atomic struct to a power of two, and its DWARF does not say so.
void pad_atomic(TypeStore& store, TypeId atomic, const UnitReader& reader) {
    const uint64_t word = reader.encoding().address_size;
    const uint16_t machine = reader.header().file->elf().machine();
    const uint64_t widest = machine == EM_RISCV || machine == EM_X86_64 ? 16
                            : machine == EM_PPC                         ? 4
                                                                        : 2 * word;
    const std::array value = {Member{NameId::None, store[atomic].target}};
    const Type inner = store.unqualified(value[0].type);
    if (!inner.is_record() || inner.has(Flag::Incomplete) || inner.size > widest ||
        std::has_single_bit(inner.size))
        return;
    const TypeId padded = store.add({.kind = Kind::Struct, .size = std::bit_ceil(inner.size)}, value);
    store[atomic].target = padded;
}

void add_tags(UnitGroup& group, Unit& unit, const Scan& scan, const Scan::Tagging& tagging) {
    TypeStore& store = unit.store;
    const TypeId owner = scan.types.node_at(tagging.owner);
    // clang lists a pointer's tags one by one, innermost first. gcc chains them, outermost first.
    TypeId outer = owner;
    for_each_annotation(group, tagging.annotation, [&](std::string_view name, std::string_view text) {
        if (name == "btf_type_tag" && store[owner].kind == Kind::Pointer) {
            const TypeId tag =
                store.add({.kind = Kind::TypeTag, .name = unit.name(text), .target = store[outer].target});
            store[std::exchange(outer, tag)].target = tag;
        } else if (name == "btf_decl_tag" &&
                   (store[owner].is_record() || store[owner].kind == Kind::Typedef) &&
                   !store[owner].has(Flag::Incomplete)) {
            store.add({.kind = Kind::DeclTag,
                       .name = unit.name(text),
                       .target = owner,
                       .detail = tagging.component});
        }
    });
}

}  // namespace

void for_each_annotation(UnitGroup& group, Position first,
                         const std::function<void(std::string_view, std::string_view)>& visit) {
    DieBuffer buffer;
    Position position = first;
    for (unsigned steps = 0; position != 0; ++steps) {
        const UnitGroup::Part& part = group.part_at(position);
        const Entry entry = part.reader.entry_at(position - part.base, buffer);
        if (entry.abbreviation.role != Role::Annotation || steps > kMaxChain) {
            fail(group.describe(position), "corrupt: this is not part of a proper chain of annotations");
        }
        const std::string_view name = part.reader.text(entry.die, Field::Name);
        if (name.starts_with("btf_")) visit(name, part.reader.text(entry.die, Field::Value));
        position = group.target_of(part, entry.die, Field::Annotation);
    }
}

void link_types(UnitGroup& group, Unit& unit, Scan& scan) {
    TypeStore& store = unit.store;
    scan.types.count();
    for (Type& type : store.types) type.target = scan.node_at(group, index_of(type.target));
    for (Member& member : store.members) member.type = scan.node_at(group, index_of(member.type));

    for (const auto& [node, declaration] : scan.specifications) {
        Type& declared = store[scan.node_at(group, declaration)];
        if (declared.named()) store[node].name = declared.name;
        const bool defines = !store[node].has(Flag::Incomplete);
        if (defines && declared.has(Flag::Incomplete)) declared = {.kind = Kind::Alias, .target = node};
    }
    for (const TypeId node : scan.enums) finish_enum(store, store[node]);
    for (const TypeId node : scan.member_pointers) {
        // In the Itanium C++ ABI: an offset, or a function's address and an adjustment.
        const uint64_t words = store.unqualified(store[node].target).kind == Kind::Prototype ? 2 : 1;
        if (store[node].size == 0) store[node].size = words * group[0].reader.encoding().address_size;
    }
    for (const TypeId node : scan.padded_atomics) pad_atomic(store, node, group[0].reader);
    for (const auto& [node, size] : scan.padded_vectors) {  // three elements take the room of four
        const uint64_t element_size = store.unqualified(store[node].target).size;
        if (element_size != 0) store[node].size = size / element_size;
    }
    std::ranges::stable_sort(scan.taggings, {}, &Scan::Tagging::owner);
    for (const Scan::Tagging& tagging : scan.taggings) {
        if (scan.types.marked(tagging.owner)) add_tags(group, unit, scan, tagging);
    }
    // Rust reorders fields, and C++ puts a class's table pointer ahead of its bases. Only C has tags, which
    // count members in their old order.
    for (const TypeId node : scan.unsorted_records) {
        const std::span<Member> members = store.members_of(store[node]);
        if (!std::ranges::is_sorted(members, {}, &Member::bit_offset))
            std::ranges::stable_sort(members, {}, &Member::bit_offset);
    }
}

}  // namespace symtype::dwarf
