// Built types become BTF first, which is held to the kernel's rules. All else is made from that.

#include "api/encode.h"
#include "api/encode_btf.h"
#include "api/handles.h"
#include "btf/encoder.h"
#include "btf/verify/verify.h"
#include "btf/view.h"
#include "symbols/declarations.h"
#include "symbols/symbol_search.h"
#include "types/type_builder.h"

namespace symtype::api {

class detail::BuilderState {
public:
    explicit BuilderState(Target target)
        : types(std::make_shared<TypeBuilder>(target)),
          graph_(types, "DWARF", std::string(TypeBuilder::kPlace)) {}

    [[nodiscard]] Type handle(TypeId id) const { return graph_.reach(id, 0); }

    [[nodiscard]] TypeId own(Type type) const {
        if (&Access::graph_of(type) != &graph_)
            fail(TypeBuilder::kPlace, "a type of a file, or of another builder, cannot be used");
        return Access::id_of(type);
    }

    [[nodiscard]] std::vector<TypeBuilder::Part> parts(const std::vector<Member>& members) const {
        std::vector<TypeBuilder::Part> result;
        result.reserve(members.size());
        for (const Member& member : members)
            result.push_back({member.name, own(member.type), member.bit_offset, member.bit_width});
        return result;
    }

    const std::shared_ptr<TypeBuilder> types;

private:
    Graph graph_;  ///< Like DWARF, it has no stand-ins.
};

namespace {

constexpr std::string_view kPlace = TypeBuilder::kPlace;

/// Readers of raw BTF and CTF take the size of a pointer from that of `long`.
void add_long_if_missing(OwnedGraph& graph) {
    const auto is_long = [&](TypeId id) { return graph.type(id).kind == symtype::Kind::Integer; };
    for (const char* name : {"long", "unsigned long"}) {
        if (std::ranges::any_of(find_types(graph, TypeName(name)), is_long)) return;
    }
    graph.store.add({.kind = symtype::Kind::Integer,
                     .name = graph.names.intern("unsigned long"),
                     .size = graph.built_for.pointer_size});
}

Blob to_btf(OwnedGraph graph, bool layout) {
    Declarations declarations(graph, false);
    for (const TypeId id : graph.select({symtype::Kind::Function}, std::nullopt)) {
        const symtype::Type function = graph.type(id);
        const Members parameters = graph.members(function.target);
        if (parameters.empty() || parameters.front().name != NameId::None) continue;
        const TypeId named = declarations.with_parameter_names(function.target);
        graph.store[id].target = named;
    }
    add_long_if_missing(graph);
    const auto [order, pointer_size] = graph.built_for;
    const btf::Draft draft = btf::encode(graph, {}, {}, kPlace);
    Blob image = Blob::adopt({std::string(kPlace)}, btf::serialize(draft, graph.names, {}, {order, layout}));
    const btf::File file(image);
    if (btf::size_of_long(file) != pointer_size) fail(kPlace, "`long` must have the size of a pointer");
    for (const btf::Problem& problem : btf::verify(file, image, btf::Rules::Kernel, pointer_size))
        fail(kPlace, "type {}: {}", problem.type, problem.text);
    return image;
}

/// A name alone ties a type to a symbol, so a slip would give some symbol a wrong one.
void check_symbols(const TypeBuilder& types, const object::ElfFile& elf) {
    if (Target{elf.order(), elf.encoding().word_size} != types.target())
        fail(elf.name(), "its byte order or word size is not that of the types");
    // CTF has no place for a mere label.
    const std::vector<SymbolInfo> symbols = find_all_symbols(elf);
    std::multimap<std::string_view, const SymbolInfo*> by_name;
    for (const SymbolInfo& symbol : symbols) by_name.emplace(without_version(symbol.name), &symbol);
    for (const TypeId id : types.select(kDeclarations, std::nullopt)) {
        const auto [first, last] = by_name.equal_range(types.name_of(id));
        const uint64_t size = types.size_of(id).value_or(0);
        const auto fits = [&](const auto& entry) {
            const SymbolInfo& symbol = *entry.second;
            return symbol.kind == types.type(id).kind &&
                   (size == 0 || symbol.size == 0 || symbol.size == size);
        };
        if (first == last) fail(elf.name(), "has no function or data symbol '{}'", types.name_of(id));
        if (std::none_of(first, last, fits)) {
            fail(elf.name(), "its symbol '{}' is not a {}{}", types.name_of(id),
                 kind_name(types.type(id).kind), size != 0 ? fmt::format(" of {} bytes", size) : "");
        }
    }
}

Target target_for(unsigned pointer_size, ByteOrder order) {
    if (pointer_size != 4 && pointer_size != 8)
        fail(kPlace, "a pointer has 4 or 8 bytes, not {}", pointer_size);
    return {order == ByteOrder::Native   ? kHostOrder
            : order == ByteOrder::Little ? symtype::ByteOrder::Little
                                         : symtype::ByteOrder::Big,
            static_cast<uint8_t>(pointer_size)};
}

/// What the graph has no kind for becomes one that no call accepts.
symtype::Kind graph_kind(Kind kind) { return static_cast<symtype::Kind>(std::min(kind, Kind::Unknown)); }

}  // namespace

Builder::Builder(unsigned pointer_size, ByteOrder order)
    : state_(std::make_unique<detail::BuilderState>(target_for(pointer_size, order))) {}
Builder::Builder(Builder&& other) noexcept = default;
Builder& Builder::operator=(Builder&& other) noexcept = default;
Builder::~Builder() = default;

detail::BuilderState& Builder::state() const {
    if (!state_) throw Error("the builder was moved from");
    return *state_;
}

Type Builder::void_type() const { return state().handle(TypeId::Void); }

Type Builder::scalar(std::string_view name, uint64_t size, Encoding encoding) {
    symtype::Type node{.kind = encoding == Encoding::Float ? symtype::Kind::Float : symtype::Kind::Integer,
                       .size = size};
    node.set(Flag::Signed, encoding == Encoding::Signed);
    node.set(Flag::Boolean, encoding == Encoding::Boolean);
    return state().handle(state().types->scalar(name, node));
}

Type Builder::derive(Kind kind, Type target) {
    return state().handle(state().types->derive(graph_kind(kind), state().own(target)));
}

Type Builder::array(Type element, uint64_t count) {
    return state().handle(state().types->array(state().own(element), count));
}

Type Builder::type_def(std::string_view name, Type target) {
    return state().handle(state().types->type_def(name, state().own(target)));
}

Type Builder::prototype(Type result, const std::vector<Member>& parameters, bool variadic) {
    return state().handle(state().types->prototype(state().own(result), state().parts(parameters), variadic));
}

Type Builder::enumeration(std::string_view name, uint64_t size, bool is_signed,
                          const std::vector<Enumerator>& enumerators) {
    std::vector<TypeBuilder::Part> parts;
    parts.reserve(enumerators.size());
    for (const Enumerator& enumerator : enumerators)
        parts.push_back({.name = enumerator.name, .value = static_cast<uint64_t>(enumerator.value)});
    return state().handle(state().types->enumeration(name, size, is_signed, parts));
}

Type Builder::declare(Kind kind, std::string_view name) {
    return state().handle(state().types->declare(graph_kind(kind), name));
}

Type Builder::record(Kind kind, std::string_view name, uint64_t size, const std::vector<Member>& members) {
    return state().handle(state().types->record(graph_kind(kind), name, size, state().parts(members)));
}

void Builder::add_symbol(std::string_view name, Type type) {
    state().types->add_symbol(name, state().own(type));
}

Encoded Builder::encode(const EncodeOptions& options) const {
    const bool is_plain = options.format == Format::Btf && options.bases.empty() && !options.distill &&
                          !options.variables && !options.uncompressed;
    const Blob image = to_btf(state().types->graph(), is_plain && options.layout);
    if (is_plain) return {{image.bytes().begin(), image.bytes().end()}, {}};
    return detail::encode({std::string(kPlace)}, image, std::nullopt, options);
}

std::vector<std::string> Builder::encode_into(const std::string& elf, const EncodeOptions& options) const {
    check_symbols(*state().types, object::ElfFile(open_uncompressed(elf)));
    EncodeOptions every_symbol = options;
    every_symbol.variables |= options.format == Format::Ctf;
    return detail::encode({std::string(kPlace)}, to_btf(state().types->graph(), false), elf, every_symbol)
        .warnings;
}

}  // namespace symtype::api
