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

TypeId TypeGraph::unqualified(TypeId id) const {
    for (uint32_t steps = size(); steps > 0; --steps) {
        const Type node = type(id);
        if (!node.is_modifier()) return id;
        id = node.target;
    }
    return TypeId::Void;
}

std::optional<uint64_t> TypeGraph::size_of(TypeId id) const {
    uint64_t count = 1;
    const auto times = [&](uint64_t factor) -> std::optional<uint64_t> {
        if (__builtin_mul_overflow(count, factor, &count)) return std::nullopt;
        return count;
    };
    for (uint32_t steps = size(); steps > 0; --steps) {
        const Type node = type(id);
        switch (node.kind) {
            case Kind::Pointer:
            case Kind::Reference:
            case Kind::RvalueReference:
                return times(target().pointer_size);
            case Kind::Integer:
            case Kind::Float:
            case Kind::MemberPointer:
            case Kind::Struct:
            case Kind::Union:
            case Kind::Enum:
            case Kind::DataSection:
                return node.has(Flag::Incomplete) ? std::nullopt : times(node.size);
            case Kind::Array:
                if (!times(node.size)) return std::nullopt;
                break;
            default:
                if (!node.is_modifier() && node.kind != Kind::Variable) return std::nullopt;
        }
        id = node.target;
    }
    return std::nullopt;
}

}  // namespace symtype
