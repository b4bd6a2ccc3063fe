#include "btf/simplify.h"

#include <array>
#include <bit>
#include <fmt/format.h>

namespace symtype::btf {
namespace {

constexpr uint64_t kMaxScalarSize = 16;
/// A struct with bit-fields keeps its members' offsets in 24 bits.
constexpr uint64_t kMaxBitFieldStructSize = 1 << 21;

class Simplifier {
public:
    Simplifier(Unit& unit, Features features) : unit_(unit), store_(unit.store), features_(features) {}

    void run() {
        // Nearly all nodes are of these kinds and have no flags, and then need no look.
        uint32_t plain = 0;
        for (const Kind kind :
             {Kind::Pointer, Kind::Array, Kind::Struct, Kind::Union, Kind::Typedef, Kind::Const,
              Kind::Volatile, Kind::Prototype, Kind::Function, Kind::Variable}) {
            plain |= 1U << static_cast<unsigned>(kind);
        }
        constexpr auto kHarmless =
            static_cast<uint16_t>(Flag::Incomplete) | static_cast<uint16_t>(Flag::Variadic);
        for (uint32_t id = 1; id < store_.size(); ++id) {
            const Type& type = store_.types[id];
            const bool suspect = ((plain >> static_cast<unsigned>(type.kind) & 1) == 0) |
                                 ((type.flags & ~kHarmless) != 0) | (type.size > kMaxBitFieldStructSize);
            if (suspect) [[unlikely]]
                rewrite(TypeId{id});
        }
        if (has_endless_array_) drop_endless_bounds();
    }

private:
    void rewrite(TypeId id) {
        Type& type = store_[id];
        const Type alias{.kind = Kind::Alias, .target = type.target};
        switch (type.kind) {
            case Kind::Reference:
            case Kind::RvalueReference:
                type.kind = Kind::Pointer;
                break;
            case Kind::Atomic:
                type = alias;
                break;
            case Kind::TypeTag:
                if (!features_.type_tags) type = alias;
                break;
            case Kind::DeclTag:
                if (!features_.decl_tags) type = {.kind = Kind::Alias};
                break;
            case Kind::Array:
                type.set(Flag::Vector, false);
                has_endless_array_ |= type.size > UINT32_MAX;
                break;
            case Kind::Struct:
            case Kind::Union:
                rewrite_record(id);
                break;
            case Kind::Enum:
                rewrite_enum(id);
                break;
            case Kind::Integer:
            case Kind::Float:
                rewrite_scalar(id);
                break;
            case Kind::MemberPointer:
                make_bytes(id);
                break;
            case Kind::Unknown: {
                // From CTF, which does not know its size either. What holds it keeps its own layout.
                const TypeId nothing = store_.add({.kind = Kind::Struct});
                store_[id] = {.kind = Kind::Typedef, .name = unit_.name(kUnrepresentable), .target = nothing};
                break;
            }
            default:
                break;
        }
    }

    /// Go points to arrays as long as the address space. If only pointers lead to one, no size depends on it.
    void drop_endless_bounds() {
        std::vector<bool> is_held(store_.size());
        const auto behind_names = [&](TypeId id) {
            return static_cast<size_t>(&store_.unqualified(id) - store_.types.data());
        };
        for (const Type& type : store_.types) {
            if (type.kind == Kind::Array || type.kind == Kind::Variable)
                is_held[behind_names(type.target)] = true;
            if (!type.is_record()) continue;
            for (const Member& member : store_.members_of(type)) is_held[behind_names(member.type)] = true;
        }
        for (uint32_t id = 1; id < store_.size(); ++id) {
            Type& type = store_.types[id];
            if (type.kind == Kind::Array && type.size > UINT32_MAX && !is_held[id]) type.size = 0;
        }
    }

    void rewrite_record(TypeId id) {
        store_[id].set(Flag::HasBases, false);
        const Type type = store_[id];
        for (uint32_t i = type.first_member; i < type.first_member + type.member_count; ++i) {
            const Member member = store_.members[i];
            store_.members[i].value = Member::place(member.bit_offset(), member.bit_width());
            if (member.bit_width() == 0 || type.size <= kMaxBitFieldStructSize) continue;
            // The older way to spell a bit-field has room for the offset: its type is an integer of its
            // width.
            const Type& declared = store_.unqualified(member.type);
            Type narrow{.kind = Kind::Integer,
                        .name = declared.kind == Kind::Integer ? declared.name : unit_.name("int"),
                        .size = declared.size};
            narrow.set(Flag::Signed, declared.has(Flag::Signed));
            narrow.set_bits({static_cast<uint16_t>(member.bit_width()), 0});
            const TypeId narrow_id = store_.add(narrow);
            store_.members[i] = {member.name, narrow_id, Member::place(member.bit_offset())};
        }
    }

    void rewrite_enum(TypeId id) {
        Type& type = store_[id];
        if (type.size > 8) return make_bytes(id);
        if (features_.enum64) return;
        type.set(Flag::Signed, false);
        for (Member& enumerator : store_.members_of(type)) enumerator.value &= UINT32_MAX;
    }

    void rewrite_scalar(TypeId id) {
        Type type = store_[id];
        if (type.has(Flag::Complex)) return make_complex(id);
        if (type.kind == Kind::Float && (type.has(Flag::Decimal) || !features_.floats || type.size < 2)) {
            type = {.kind = Kind::Integer, .name = type.name, .size = type.size};
        }
        store_[id] = type;
        if (type.size <= kMaxScalarSize &&
            (std::has_single_bit(type.size) || (type.kind == Kind::Float && type.size == 12)))
            return;
        if (unit_.interned_text(type.name).starts_with("DW_ATE_")) {
            // clang makes these up for its expressions, and no type uses them. This is pahole's stand-in.
            store_[id].name = unit_.name("__SANITIZED_FAKE_INT__");
            store_[id].size = 4;
        } else {
            make_bytes(id);
        }
    }

    void make_complex(TypeId id) {
        const Type type = store_[id];
        Type part{.kind = type.kind, .size = type.size / 2};
        part.set(Flag::Signed, type.has(Flag::Signed));
        const bool is_float = type.kind == Kind::Float;
        part.name = unit_.name(part.size == 4 ? (is_float ? "float" : "int")
                               : is_float     ? (part.size == 8  ? "double"
                                                 : part.size > 8 ? "long double"
                                                                 : "_Float16")
                                              : fmt::format("__int{}", part.size * 8));
        const TypeId half = store_.add(part);
        const std::array halves = {Member{unit_.name("real"), half, Member::place(0)},
                                   Member{unit_.name("imag"), half, Member::place(part.size * 8)}};
        store_.replace(id, {.kind = Kind::Struct, .size = type.size}, halves);
    }

    /// A nameless struct that holds just its bytes.
    void make_bytes(TypeId id) {
        const uint64_t size = store_[id].size;
        const TypeId byte =
            store_.add({.kind = Kind::Integer, .name = unit_.name("unsigned char"), .size = 1});
        const std::array bytes = {
            Member{unit_.name("bytes"), store_.add({.kind = Kind::Array, .target = byte, .size = size})}};
        store_.replace(id, {.kind = Kind::Struct, .size = size}, bytes);
    }

    Unit& unit_;
    TypeStore& store_;
    Features features_;
    bool has_endless_array_ = false;
};

}  // namespace

void simplify(Unit& unit, Features features) { Simplifier(unit, features).run(); }

}  // namespace symtype::btf
