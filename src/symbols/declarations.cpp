#include "symbols/declarations.h"

#include <algorithm>
#include <fmt/format.h>

#include "support/hash.h"

namespace symtype {

TypeId Declarations::add(const Definition& definition, NameId name, TypeId type, Linkage linkage) {
    const Type node{
        .kind = definition.kind, .name = name, .target = type, .detail = static_cast<uint32_t>(linkage)};
    const auto same = [&](uint32_t id) {
        const Type& other = graph_.store.types[id];
        return other.name == name && other.target == type && other.detail == node.detail;
    };
    const auto add_node = [&] { return index_of(graph_.store.add(node)); };
    const TypeId id{node.kind == Kind::Function
                        ? functions_.intern(hash_step(0, index_of(name), index_of(type)), same, add_node)
                        : add_node()};
    if (definition.extras) {
        for (const Annotation& annotation : definition.extras->annotations)
            add_tag(id, annotation.text, annotation.component);
    }
    return id;
}

TypeId Declarations::with_parameter_names(TypeId prototype) {
    prototype = graph_.unqualified(prototype);
    const auto [entry, is_new] = named_prototypes_.try_emplace(prototype, prototype);
    const Members nameless = graph_.members(prototype);
    if (!is_new || nameless.empty()) return entry->second;
    std::vector<Member> parameters(nameless.begin(), nameless.end());
    for (size_t i = 0; i < parameters.size(); ++i)
        parameters[i].name = graph_.names.intern(fmt::format("arg{}", i + 1));
    return entry->second = graph_.store.add(graph_.type(prototype), parameters);
}

void Declarations::add_tag(TypeId declaration, std::string_view text, uint32_t component) {
    if (!with_tags_) return;
    const NameId name = graph_.names.intern(text);
    if (tags_.emplace(declaration, name, component).second) {
        graph_.store.add({.kind = Kind::DeclTag, .name = name, .target = declaration, .detail = component});
    }
}

void Declarations::add_section(std::string_view name, uint64_t size, std::vector<Member> variables) {
    if (variables.empty()) return;
    std::ranges::stable_sort(variables, {}, &Member::extent_offset);
    graph_.store.add({.kind = Kind::DataSection, .name = graph_.names.intern(name), .size = size}, variables);
}

}  // namespace symtype
