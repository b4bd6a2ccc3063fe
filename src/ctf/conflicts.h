#pragma once

#include "types/type_graph.h"

namespace symtype::ctf {

/// The types that one compilation unit held, and the child dict that is to take those it cannot share.
struct LinkUnit {
    uint32_t child = 0;
    std::vector<TypeId> types;
};

/// By type.
struct Conflicts {
    /// The type that stands for this one. Only those that stand for themselves are still referred to.
    std::vector<TypeId> same_as;
    /// It shares its name with a different type, or cannot be spelled without one that does.
    std::vector<bool> conflicted;
    /// Some path from it ends at a forward to a tag that is defined in children.
    std::vector<bool> reaches_conflict;
};

/// Finds the types that cannot go into the parent. Afterwards the graph, which came through Simplifier, has
/// no TagMention in use: each is now its tag's only definition, or a forward. A bit-field's type is a
/// Kind::Alias, a slice, with the width as its detail.
///
/// All the definitions of a tag conflict if there are several. Of any other name, the one that is used most
/// does not. Conflict spreads to all users, and so not through a pointer to a tag.
Conflicts find_conflicts(TypeStore& store, std::span<const LinkUnit> units);

/// Calls `visit(id)` for each type that a node refers to, void too.
void for_each_reference(auto& store, auto& type, auto visit) {
    visit(type.target);
    for (auto& member : store.members_of(type)) visit(member.type);
}

}  // namespace symtype::ctf
