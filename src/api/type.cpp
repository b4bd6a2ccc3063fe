#include <set>

#include "api/scoped_graph.h"
#include "ctf/declared_view.h"
#include "types/print/c_header.h"
#include "types/print/declaration.h"
#include "types/query/type_names.h"

namespace symtype::api {
namespace {

using detail::Access;

// The public kinds are the graph's, up to the last that a finished graph can have.
static_assert(static_cast<int>(Kind::Array) == static_cast<int>(symtype::Kind::Array) &&
              static_cast<int>(Kind::Unknown) == static_cast<int>(symtype::Kind::Alias));

const TypeGraph& types_of(Type type) { return *Access::graph_of(type).types; }
symtype::Type node_of(Type type) { return types_of(type).type(Access::id_of(type)); }
Type follow(Type from, TypeId id) { return Access::graph_of(from).reach(id, Access::scope_of(from)); }

std::string_view terminated_name(const TypeGraph& graph, NameId id) {
    const std::string_view name = graph.name(id);
    return name.empty() ? "" : name;
}

/// A header defines only what has a name. Void comes first, since without any root it would define
/// everything.
std::vector<TypeId> names_mentioned_by(Type start) {
    std::set<TypeId> seen;
    std::vector<TypeId> roots{TypeId::Void};
    for (std::vector<Type> pending{start}; !pending.empty();) {
        const Type type = pending.back();
        pending.pop_back();
        if (!type || !seen.insert(Access::id_of(type)).second) continue;
        const symtype::Type node = node_of(type);
        if (node.is_declaration() || node.kind == symtype::Kind::Enum ||
            (node.named() && kNamedTypes.contains(node.kind))) {
            roots.push_back(Access::id_of(type));
            continue;
        }
        pending.push_back(type.target());
        for (const Member& member : type.members()) pending.push_back(member.type);
    }
    return roots;
}

}  // namespace

detail::Graph::Graph(std::shared_ptr<const TypeGraph> graph, std::string_view its_format, std::string file)
    : types(std::move(graph)), format(its_format), place(std::move(file)) {
    const auto* declared = dynamic_cast<const ctf::DeclaredView*>(types.get());
    dicts = declared != nullptr ? &declared->types() : dynamic_cast<const ctf::View*>(types.get());
}

Type detail::Graph::reach(TypeId id, uint32_t scope) const {
    if (dicts != nullptr) id = dicts->resolve_forward(id, scope);
    return Access::make_type(this, index_of(id), scope);
}

const detail::Graph& Access::graph_of(Type type) {
    const Graph* graph = type.graph_;
    if (graph == nullptr) throw Error("no type was given");
    if (type.id_ >= graph->types->size() ||
        (graph->dicts != nullptr && type.scope_ >= graph->dicts->archive().entries().size()))
        fail(graph->place, "there is no type {}", type.id_);
    return *graph;
}

uint32_t Type::id() const {
    Access::graph_of(*this);
    return id_;
}

Kind Type::kind() const { return std::min(static_cast<Kind>(node_of(*this).kind), Kind::Unknown); }
std::string_view Type::name() const { return terminated_name(types_of(*this), node_of(*this).name); }
uint64_t Type::count() const { return kind() == Kind::Array ? node_of(*this).size : 0; }
bool Type::is_signed() const { return node_of(*this).has(Flag::Signed); }
bool Type::is_variadic() const { return node_of(*this).has(Flag::Variadic); }
Type Type::resolved() const { return follow(*this, types_of(*this).unqualified(TypeId{id_})); }
std::optional<uint64_t> Type::size() const { return types_of(*this).size_of(Access::id_of(resolved())); }

Type Type::target() const {
    using enum symtype::Kind;
    constexpr KindSet kWithout = {Void, Integer, Float, Struct, Union, Enum, DataSection, Unknown};
    const symtype::Type node = node_of(*this);
    return kWithout.contains(node.kind) ? Type() : follow(*this, node.target);
}

std::vector<Member> Type::members() const {
    const symtype::Type node = node_of(*this);
    const TypeGraph& graph = *graph_->types;
    std::vector<Member> members;
    if (node.kind == symtype::Kind::Enum || node.kind == symtype::Kind::Array) return members;
    std::vector<symtype::Member> scratch;
    for (const symtype::Member& stored : graph.members(TypeId{id_}, scratch)) {
        Member& member =
            members.emplace_back(Member{terminated_name(graph, stored.name), follow(*this, stored.type)});
        if (node.kind == symtype::Kind::DataSection) member.bit_offset = uint64_t{stored.extent_offset()} * 8;
        if (!node.is_record()) continue;
        // Old BTF gives a bit-field an integer type of its own width.
        const symtype::Type held = graph.type(graph.unqualified(stored.type));
        const IntegerBits bits = held.kind == symtype::Kind::Integer ? held.bits() : IntegerBits{};
        member.bit_offset = stored.bit_offset() + bits.offset;
        member.bit_width = stored.bit_width() != 0 ? stored.bit_width() : bits.width;
    }
    return members;
}

std::vector<Enumerator> Type::enumerators() const {
    std::vector<Enumerator> enumerators;
    if (kind() != Kind::Enum) return enumerators;
    std::vector<symtype::Member> scratch;
    for (const symtype::Member& stored : graph_->types->members(TypeId{id_}, scratch))
        enumerators.push_back(
            {terminated_name(*graph_->types, stored.name), static_cast<int64_t>(stored.value)});
    return enumerators;
}

std::string Type::declaration(std::string_view name) const {
    const detail::Graph& graph = Access::graph_of(*this);
    return DeclarationPrinter(*graph.types, graph.place)(TypeId{id_}, name);
}

std::string Type::definition() const {
    const detail::Graph& graph = Access::graph_of(*this);
    std::string text;
    TextOutput out(text);
    write_c_header(detail::ScopedGraph(*this), names_mentioned_by(*this), out, graph.place);
    out.flush();
    return text;
}

}  // namespace symtype::api
