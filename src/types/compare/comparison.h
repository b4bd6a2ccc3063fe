#pragma once

#include "types/compare/inspection.h"
#include "types/compare/root_causes.h"

namespace symtype {

/// Compares symbols and types of two graphs by structure, through all pointers and callbacks, and reports
/// each change once, in the symbol or type that has it. Nothing recurses, so cycles and depth are safe.
///
///     Comparison comparison(before, after);
///     comparison.add_symbol(Kind::Function, "tcp_close", old_prototype, new_prototype);
///     for (const Finding& finding : std::move(comparison).finish()) ...
///
/// It judges nothing but Impact. A stricter user can go by ChangeKind and Likeness: a struct that the first
/// side leaves opaque, for one, is a DefinitionGained.
class Comparison {
public:
    struct Options {
        /// Structs, unions, enums and typedefs of which this holds are not looked into. May be null.
        std::function<bool(std::string_view name)> is_opaque;
        /// If false, nor is any struct, union or enum that is not itself asked for.
        bool enters_tagged = true;
        /// The sides are two accounts of one type, not two versions. Then nothing counts as renamed, and
        /// types that are only stored alike, such as `void *` and `T *`, are Different.
        bool exact = false;
    };

    Comparison(Side& before, Side& after, Options options);
    Comparison(Side& before, Side& after) : Comparison(before, after, Options()) {}

    /// A function's types are prototypes. `name` must outlive this. `known` changes join its finding.
    void add_symbol(Kind kind, std::string_view name, TypeId before, TypeId after,
                    std::vector<Change> known = {});
    /// Two structs, unions, enums or typedefs of one name.
    void add_types(TypeId before, TypeId after);

    /// The symbols in the order that they were added, and the types by their distance from those.
    /// Throws if a graph is corrupt, or past Matcher::kMaxRepeatedSteps.
    std::vector<Finding> finish() &&;

private:
    void inspect(uint32_t node);
    void inspect_passing();
    void inspect_symbol(uint32_t node);
    void inspect_typedefs(const Type& before, const Type& after, bool enters);
    void inspect_tagged(TypeId before, TypeId after);

    Options options_;
    Walk walk_;
    Matcher matcher_;
    Inspection inspection_;
    std::vector<std::pair<TypeId, TypeId>> asked_types_;
    boost::unordered_flat_map<uint32_t, std::vector<Change>> known_changes_;
};

}  // namespace symtype
