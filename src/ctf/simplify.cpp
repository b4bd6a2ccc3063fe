#include "ctf/simplify.h"

#include <fmt/format.h>

#include "ctf/ambiguous_tags.h"
#include "ctf/format.h"
#include "ctf/respeller.h"

namespace symtype::ctf {
namespace {

enum class Loss : uint8_t { Atomic, Tag, Vector, Reference, Scalar };

constexpr auto kLossTexts = std::to_array<std::string_view>({
    "CTF has no _Atomic; the qualifier is left out",
    "CTF has no type tags or declaration tags; they are left out",
    "CTF has no vectors; they are written as arrays",
    "CTF has no references; they are written as pointers",
    "CTF has no half, decimal or complex-integer types, and no pointers to members; they are written as "
    "bytes",
});

class UnitSimplifier {
public:
    explicit UnitSimplifier(Unit& unit) : unit_(unit), store_(unit.store) {}

    /// Returns a bit for each Loss.
    uint32_t run() && {
        for (uint32_t id = 1, end = store_.size(); id < end; ++id) rewrite(TypeId{id});
        cut_behind_pointers();
        return losses_;
    }

private:
    void lose(Loss loss) { losses_ |= 1U << static_cast<unsigned>(loss); }

    void rewrite(TypeId id) {
        Type& type = store_[id];
        switch (type.kind) {
            case Kind::Reference:
            case Kind::RvalueReference:
                type.kind = Kind::Pointer;
                return lose(Loss::Reference);
            case Kind::Atomic:
            case Kind::TypeTag:
            case Kind::DeclTag:
                lose(type.kind == Kind::Atomic ? Loss::Atomic : Loss::Tag);
                type = {.kind = Kind::Alias,
                        .target = type.kind == Kind::DeclTag ? TypeId::Void : type.target};
                return;
            case Kind::Array:
                if (type.has(Flag::Vector)) lose(Loss::Vector);
                type = {.kind = Kind::Array, .target = type.target, .size = type.size};
                return;
            case Kind::Prototype:
                for (Member& parameter : store_.members_of(type)) parameter.name = NameId::None;
                return;
            case Kind::Struct:
            case Kind::Union:
            case Kind::Enum:
                return rewrite_tagged(type);
            case Kind::Integer:
            case Kind::Float:
            case Kind::MemberPointer:
                return rewrite_scalar(id);
            default:
                return;
        }
    }

    void rewrite_tagged(Type& type) {
        if (type.has(Flag::Incomplete)) {
            type = type.named() ? TagMention::of(type) : Type{.kind = Kind::Unknown};
            return;
        }
        if (type.has(Flag::HasBases)) {
            type.set(Flag::HasBases, false);
            for (Member& member : store_.members_of(type))
                member.value = Member::place(member.bit_offset(), member.bit_width());
        }
    }

    void rewrite_scalar(TypeId id) {
        const Type type = store_[id];
        if (is_character_name(unit_.interned_text(type.name))) store_[id].set(Flag::Character, false);
        const uint64_t part_size = type.has(Flag::Complex) ? type.size / 2 : type.size;
        const bool fits = type.kind == Kind::Integer
                              ? !type.has(Flag::Complex)
                              : type.kind == Kind::Float && !type.has(Flag::Decimal) && part_size >= 4;
        if (fits) return;
        lose(Loss::Scalar);
        const TypeId byte =
            store_.add({.kind = Kind::Integer, .name = unit_.name("unsigned char"), .size = 1});
        const TypeId bytes = store_.add({.kind = Kind::Array, .target = byte, .size = type.size});
        store_[id] = {.kind = type.named() ? Kind::Typedef : Kind::Alias, .name = type.name, .target = bytes};
    }

    /// Arrays and nameless structs are not looked through: they need their parts' sizes.
    void cut_behind_pointers() {
        const auto is_transparent = [](const Type& type) {
            return type.is_modifier() || type.kind == Kind::Prototype || type.kind == Kind::Alias;
        };
        // A unit with two structs of one tag cannot say by the tag which it means.
        const auto ambiguous = find_ambiguous_tags(store_);
        const auto by_tag = [&](TypeId id) {
            const Type& type = store_[id];
            return is_named_definition(type) && !ambiguous.contains(type.name)
                       ? store_.add(TagMention::of(type))
                       : id;
        };
        Respeller respeller(store_);
        for (uint32_t id = 1, end = store_.size(); id < end; ++id) {
            if (store_.types[id].kind != Kind::Pointer) continue;
            const TypeId target = respeller.respell(store_.types[id].target, is_transparent, by_tag);
            store_.types[id].target = target;
        }
    }

    Unit& unit_;
    TypeStore& store_;
    uint32_t losses_ = 0;
};

void drop_wide_enumerators(OwnedGraph& graph, Type& type, std::vector<std::string>& losses) {
    const std::span<Member> enumerators = graph.store.members_of(type);
    const auto is_wide = [&](const Member& enumerator) {
        const auto value = static_cast<int64_t>(enumerator.value);
        return type.has(Flag::Signed) ? value != static_cast<int32_t>(value) : enumerator.value > INT32_MAX;
    };
    const auto first = std::ranges::find_if(enumerators, is_wide);
    if (first == enumerators.end()) return;
    const std::string_view example = graph.name(first->name);
    const size_t dropped = std::ranges::remove_if(enumerators, is_wide).size();
    type.member_count -= static_cast<uint32_t>(dropped);
    losses.push_back(fmt::format("CTF's enumerators are signed 32-bit numbers; enum {} is left without {}{}",
                                 type.named() ? graph.name(type.name) : "(no name)", example,
                                 dropped > 1 ? fmt::format(" and {} more", dropped - 1) : ""));
}

}  // namespace

void Simplifier::prepare(Unit& unit) { losses_ |= UnitSimplifier(unit).run(); }

std::vector<std::string> Simplifier::finish(OwnedGraph& graph) const {
    std::vector<std::string> losses;
    for (size_t loss = 0; loss < kLossTexts.size(); ++loss) {
        if ((losses_ >> loss & 1) != 0) losses.emplace_back(kLossTexts[loss]);
    }
    for (Type& type : graph.store.types) {
        if (type.kind == Kind::Enum) drop_wide_enumerators(graph, type, losses);
        if (type.kind != Kind::Array || type.size <= UINT32_MAX) continue;
        losses.push_back(
            fmt::format("CTF's arrays have under 2^32 elements; one of {} is written as unknown", type.size));
        type = {.kind = Kind::Unknown};
    }
    return losses;
}

}  // namespace symtype::ctf
