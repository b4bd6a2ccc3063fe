#include "types/type_graph.h"

namespace symtype {

std::vector<TypeId> TypeGraph::select(KindSet kinds, std::optional<std::string_view> wanted) const {
    std::vector<TypeId> found;
    for (uint32_t id = 1, end = size(); id < end; ++id) {
        const Type node = type(TypeId{id});
        if (kinds.contains(node.kind) && (!wanted || name(node.name) == *wanted)) found.push_back(TypeId{id});
    }
    return found;
}

ChainEnd TypeGraph::follow(TypeId id, KindSet links) const {
    constexpr unsigned kShortChain = 32;
    ChainEnd end{id};
    for (unsigned steps = 0; steps < kShortChain; ++steps) {
        const Type node = type(end.type);
        if (!links.contains(node.kind)) return end;
        if (node.kind == Kind::Array) end.multiply(node.size);
        end.type = node.target;
    }
    return long_chains_.follow(*this, id, links);
}

TypeId TypeGraph::unqualified(TypeId id) const {
    using enum Kind;
    return follow(id, {Typedef, Const, Volatile, Restrict, Atomic, TypeTag}).type;
}

std::optional<uint64_t> TypeGraph::size_of(TypeId id) const {
    using enum Kind;
    constexpr KindSet kSized = {Integer, Float, MemberPointer, Struct, Union, Enum, DataSection};
    ChainEnd end = follow(id, {Typedef, Const, Volatile, Restrict, Atomic, TypeTag, Array, Variable});
    const Type node = type(end.type);
    if (!node.is_pointer() && (!kSized.contains(node.kind) || node.has(Flag::Incomplete)))
        return std::nullopt;
    end.multiply(node.is_pointer() ? target().pointer_size : node.size);
    return end.count;
}

}  // namespace symtype
