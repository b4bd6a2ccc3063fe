#pragma once

#include <map>
#include <set>

#include "types/definition.h"
#include "types/type_graph.h"

namespace symtype {

/// Adds functions, variables, their tags and their sections to a deduplicated graph.
class Declarations {
public:
    /// Without `with_tags`, declaration tags are left out.
    Declarations(OwnedGraph& graph, bool with_tags) : graph_(graph), with_tags_(with_tags) {}

    [[nodiscard]] OwnedGraph& graph() const { return graph_; }

    /// Declares a definition under this name and type, with its annotations. Equal functions are declared
    /// once.
    TypeId add(const Definition& definition, NameId name, TypeId type, Linkage linkage);
    /// A prototype whose parameters are called arg1, arg2 and so on. CTF has no names, and a kernel insists.
    TypeId with_parameter_names(TypeId prototype);
    /// Does nothing if the declaration has that tag already.
    void add_tag(TypeId declaration, std::string_view text, uint32_t component = kWholeDeclaration);
    /// `variables` are sorted here. Nothing is added if there are none.
    void add_section(std::string_view name, uint64_t size, std::vector<Member> variables);

private:
    OwnedGraph& graph_;
    bool with_tags_;
    IdIndex functions_;
    std::map<TypeId, TypeId> named_prototypes_;
    std::set<std::tuple<TypeId, NameId, uint32_t>> tags_;
};

}  // namespace symtype
