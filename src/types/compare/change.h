#pragma once

// What a comparison of types reports.

#include <string>
#include <vector>

#include "types/type.h"

namespace symtype {

/// What a change means for code that was compiled before it. Ordered by weight.
enum class Impact : uint8_t {
    Unknown,  ///< Only one side has the type information, so there may be no change at all.
    Compatible,
    Breaking,
};

/// How far apart two types are, if the named types that they both mention are taken as equal. Ordered.
enum class Likeness : uint8_t {
    Same,
    Respelled,    ///< The same type through other typedefs.
    Requalified,  ///< Other qualifiers.
    Equivalent,   ///< Another type that is stored and passed alike: `long` for `long long`, `void *` for `T
                  ///< *`.
    Different,
};

constexpr Impact impact_of(Likeness likeness) {
    return likeness == Likeness::Different ? Impact::Breaking : Impact::Compatible;
}

enum class ChangeKind : uint8_t {
    // Of a symbol or a type as a whole.
    Added,
    Removed,
    Exported,
    Unexported,
    Version,
    Property,  ///< Both parts have a `name` that says what it is: "a function", "signed".
    Renamed,
    Size,
    Type,
    TypeLost,
    TypeGained,
    DefinitionLost,
    DefinitionGained,
    // Of a function.
    ResultType,
    ParameterAdded,
    ParameterRemoved,
    ParameterMoved,
    ParameterType,
    // Of a struct or union.
    MemberAdded,
    MemberRemoved,
    MemberRenamed,
    MemberNested,
    MemberUnnested,
    MemberMoved,
    MemberType,
    MemberWidth,
    MemberSize,
    MembersShifted,
    // Of an enum.
    EnumeratorAdded,
    EnumeratorRemoved,
    EnumeratorRenamed,
    EnumeratorValue,
    EnumeratorsShifted,
};

struct Change {
    /// One side of it.
    struct Part {
        std::string name;  ///< For a member within a nested struct, its path.
        TypeId type = TypeId::Void;
        /// A member's offset in bits, an enumerator's value, a parameter's position from 1, or a size in
        /// bytes.
        uint64_t number = 0;
        uint64_t bit_size = 0;  ///< Of a member.
        bool is_bit_field = false;
        bool is_base = false;      ///< A member without a name, which goes by that of its type.
        bool is_negative = false;  ///< Of an enumerator.
    };

    Change(ChangeKind what, Impact weight) : kind(what), impact(weight) {}
    Change(ChangeKind what, Impact weight, Part old_part, Part new_part)
        : kind(what), impact(weight), before(std::move(old_part)), after(std::move(new_part)) {}

    ChangeKind kind;
    Impact impact;
    Part before;
    Part after;
    Likeness likeness = Likeness::Different;  ///< For the kinds that change a type.
    /// A run of shifted members or enumerators has the first in its parts, and here the last and the length.
    std::string last;
    uint32_t run_length = 1;
};

Change size_change(Impact impact, uint64_t old_size, uint64_t new_size);

/// One step on the way from a symbol to a type: a symbol or a type, and the part of it that leads on.
struct PathStep {
    static constexpr uint32_t kResult = UINT32_MAX;

    std::string holder;
    std::string part;        ///< A member or a parameter, if it has a name.
    uint32_t parameter = 0;  ///< From 1, or kResult.
};

/// A symbol or a type that is itself the cause of its changes.
struct Finding {
    Kind kind = Kind::Void;  ///< Void for a file as a whole.
    std::string name;
    /// Where it is a function, these are prototypes.
    TypeId before = TypeId::Void;
    TypeId after = TypeId::Void;
    std::vector<Change> changes;

    // The rest is for types.
    uint32_t affected_symbols = 0;
    /// The shortest way here from what was asked for. A long one lacks `omitted_steps` after the first.
    std::vector<PathStep> path;
    uint32_t omitted_steps = 0;
    /// The types that hold this one, and whose size or offsets changed for no other reason.
    std::vector<std::string> knock_on;

    [[nodiscard]] bool is_symbol() const { return kind == Kind::Function || kind == Kind::Variable; }
    [[nodiscard]] Impact impact() const;
    /// "struct sock", "typedef pid_t", "int", or a symbol's name.
    [[nodiscard]] std::string title() const;
};

std::string title_of(Kind kind, std::string_view name);

}  // namespace symtype
