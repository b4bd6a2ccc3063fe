#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace symtype {

/// A type's place in its graph.
enum class TypeId : uint32_t { Void = 0 };
/// A name's place in its graph's strings.
enum class NameId : uint32_t { None = 0 };

constexpr uint32_t index_of(TypeId id) { return static_cast<uint32_t>(id); }
constexpr uint32_t index_of(NameId id) { return static_cast<uint32_t>(id); }

/// What a node of the graph is, and what its fields mean. Fields that are not named are zero.
enum class Kind : uint8_t {
    Void,
    Integer,          ///< name, size; detail: see IntegerBits
    Float,            ///< name, size
    Pointer,          ///< target
    Reference,        ///< target
    RvalueReference,  ///< target
    MemberPointer,    ///< target, size
    Array,            ///< target, size = element count; one member if the index type is not `int`
    Struct,           ///< name, size, members
    Union,            ///< name, size, members
    Enum,             ///< name, size; members are the enumerators
    Typedef,          ///< name, target
    Const,            ///< target
    Volatile,         ///< target
    Restrict,         ///< target
    Atomic,           ///< target
    TypeTag,          ///< name = the tag's text, target
    Prototype,        ///< target = the result; members are the parameters
    Function,         ///< name, target, detail = Linkage
    Variable,         ///< name, target, detail = Linkage; size tells namesakes apart
    DataSection,      ///< name, size; members are the variables
    DeclTag,          ///< name = the tag's text, target; detail = member index, or kWholeDeclaration
    Alias,            ///< Stands for its target. Only in a unit that is not yet deduplicated.
    Unknown,  ///< detail = a newer format's number for it, or 0 if its producer could not represent it
};

std::string_view kind_name(Kind kind);

class KindSet {
public:
    constexpr KindSet(std::initializer_list<Kind> kinds) {
        for (const Kind kind : kinds) bits_ |= 1U << static_cast<unsigned>(kind);
    }
    [[nodiscard]] constexpr bool contains(Kind kind) const {
        return (bits_ >> static_cast<unsigned>(kind) & 1) != 0;
    }
    bool operator==(const KindSet&) const = default;

private:
    uint32_t bits_ = 0;
};

enum class Flag : uint16_t {
    Incomplete = 1U << 0,  ///< A struct, union or enum that is only declared.
    Signed = 1U << 1,
    Character = 1U << 2,
    Boolean = 1U << 3,
    Complex = 1U << 4,
    Decimal = 1U << 5,
    Vector = 1U << 6,
    Variadic = 1U << 7,
    Attribute = 1U << 8,  ///< A tag whose text is a whole compiler attribute.
    HasBases = 1U << 9,   ///< A struct some of whose members are base classes.
};

enum class Linkage : uint8_t { Static, Global, Extern };

inline constexpr uint32_t kWholeDeclaration = UINT32_MAX;

/// The name of the typedef that stands, in BTF, for a type which the input could not represent.
inline constexpr std::string_view kUnrepresentable = "__unrepresentable__";

/// The bits that hold an integer's value. A width of zero means all of them.
struct IntegerBits {
    uint16_t width = 0;
    uint16_t offset = 0;
};

/// A node of the graph. It has no padding, so that nodes can be hashed and compared as words.
struct Type {
    Kind kind = Kind::Void;
    uint8_t reserved = 0;
    uint16_t flags = 0;
    NameId name = NameId::None;
    TypeId target = TypeId::Void;
    uint32_t detail = 0;
    uint64_t size = 0;
    uint32_t member_count = 0;
    uint32_t first_member = 0;  ///< Private to the TypeStore that holds the node.

    [[nodiscard]] bool has(Flag flag) const { return (flags & static_cast<uint16_t>(flag)) != 0; }
    void set(Flag flag, bool on = true) {
        const auto bit = static_cast<uint16_t>(flag);
        flags = static_cast<uint16_t>(on ? flags | bit : flags & ~bit);
    }

    [[nodiscard]] bool named() const { return name != NameId::None; }
    /// Or a reference.
    [[nodiscard]] bool is_pointer() const { return kind >= Kind::Pointer && kind <= Kind::RvalueReference; }
    [[nodiscard]] bool is_record() const { return kind == Kind::Struct || kind == Kind::Union; }
    /// Whether C names it with a tag.
    [[nodiscard]] bool is_tagged() const { return kind >= Kind::Struct && kind <= Kind::Enum; }
    /// Whether it has its target's layout: a typedef, a qualifier or a type tag.
    [[nodiscard]] bool is_modifier() const { return kind >= Kind::Typedef && kind <= Kind::TypeTag; }
    [[nodiscard]] bool is_declaration() const { return kind == Kind::Function || kind == Kind::Variable; }

    /// Whether all but the target and the members themselves are equal. It has no branches.
    [[nodiscard]] bool same_label(const Type& other) const {
        return (kind == other.kind) & (flags == other.flags) & (name == other.name) &
               (detail == other.detail) & (size == other.size) & (member_count == other.member_count);
    }
    [[nodiscard]] bool same_fields(const Type& other) const {
        return same_label(other) && target == other.target;
    }

    [[nodiscard]] IntegerBits bits() const {
        return {static_cast<uint16_t>(detail), static_cast<uint16_t>(detail >> 16)};
    }
    void set_bits(IntegerBits bits) { detail = bits.width | uint32_t{bits.offset} << 16; }
};

/// A field, enumerator, parameter or variable of a section.
struct Member {
    static constexpr uint64_t kMaxBitOffset = (uint64_t{1} << 47) - 1;
    static constexpr uint64_t kMaxBitWidth = 0xffff;

    NameId name = NameId::None;
    TypeId type = TypeId::Void;
    uint64_t value = 0;  ///< An enumerator's value, sign-extended if the enum is signed; or packed, as below.

    /// For a field. `bit_width` is zero unless it is a bit-field.
    static constexpr uint64_t place(uint64_t bit_offset, uint64_t bit_width = 0, bool base_class = false) {
        return bit_offset | bit_width << 47 | uint64_t{base_class} << 63;
    }
    [[nodiscard]] uint64_t bit_offset() const { return value & kMaxBitOffset; }
    [[nodiscard]] uint32_t bit_width() const { return static_cast<uint32_t>(value >> 47 & kMaxBitWidth); }
    [[nodiscard]] bool is_base_class() const { return value >> 63 != 0; }

    /// For a variable of a section, in bytes.
    static constexpr uint64_t extent(uint32_t offset, uint32_t size) { return uint64_t{offset} << 32 | size; }
    [[nodiscard]] uint32_t extent_offset() const { return static_cast<uint32_t>(value >> 32); }
    [[nodiscard]] uint32_t extent_size() const { return static_cast<uint32_t>(value); }

    bool operator==(const Member&) const = default;
};

using Members = std::span<const Member>;

}  // namespace symtype
