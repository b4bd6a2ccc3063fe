#include "open/loaded_source.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "open/btf_input.h"
#include "support/bloom_filter.h"
#include "symbols/every_symbol.h"
#include "symbols/symbol_binder.h"

namespace symtype {
namespace {

/// Has the reader keep only the definitions that some symbols need, and declares nothing.
class ChosenSymbols final : public SymbolPolicy {
public:
    ChosenSymbols(const SymbolBinder& binder, std::vector<uint64_t> addresses, bool with_places)
        : binder_(binder), addresses_(std::move(addresses)), with_places_(with_places) {}

    void configure(dwarf::Options& options) const override {
        options.wants_definition = [this](const dwarf::Candidate& candidate) {
            return binder_.wants(candidate);
        };
        options.only_units_with_addresses = addresses_;
        options.parameter_places = with_places_;
    }
    void declare(const dwarf::FileResult& /*file*/, Declarations& /*out*/) const override {}

private:
    const SymbolBinder& binder_;
    std::vector<uint64_t> addresses_;
    bool with_places_;
};

std::unique_ptr<SymbolPolicy> no_symbol_policy(const ObjectFiles& /*files*/) {
    struct NoSymbols final : SymbolPolicy {
        void configure(dwarf::Options& /*options*/) const override {}
        void declare(const dwarf::FileResult& /*file*/, Declarations& /*out*/) const override {}
    };
    return std::make_unique<NoSymbols>();
}

/// How a symbol can give a type to one that stands in the same place.
enum class Tie : uint8_t { Itself, Resolver, ThreadLocalAlias };

std::optional<Tie> tie_between(const object::Symbol& symbol, const SymbolInfo& wanted) {
    if (wanted.placement->is_indirect && symbol.type == STT_FUNC) return Tie::Resolver;
    if (without_version(wanted.name) == without_version(symbol.name)) return Tie::Itself;
    // Other aliases are found by their address, which DWARF's thread-local variables lack.
    if (symbol.type == STT_TLS && symbol.size != 0 && symbol.size == wanted.size)
        return Tie::ThreadLocalAlias;
    return std::nullopt;
}

/// An IFUNC has no entry of its own, but its resolver returns a pointer to it. Void if that is a `void *`.
TypeId resolved_type(const TypeGraph& graph, TypeId resolver) {
    const Type result = graph.type(graph.unqualified(graph.type(resolver).target));
    const TypeId target = graph.unqualified(result.target);
    return result.kind == Kind::Pointer && graph.type(target).kind == Kind::Prototype ? target : TypeId::Void;
}

class LoadedSource final : public TypeSource {
public:
    LoadedSource(Blob image, ObjectFiles files, OpenOptions options, std::string_view format)
        : image_(std::move(image)), files_(std::move(files)), options_(std::move(options)), format_(format) {}

    [[nodiscard]] std::string_view format() const override { return format_; }

    std::shared_ptr<const TypeGraph> graph() override {
        if (!graph_)
            graph_ =
                LoadedTypes(image_, options_, files_.debug ? nullptr : open_btf_bases(options_.bases)).graph;
        return graph_;
    }

    bool may_have_type(std::string_view name) override {
        return graph_ || !files_.debug ||
               dwarf::may_have_name(files_.debug, name, object::DebugFileFinder(options_.debug_roots),
                                    std::max(options_.jobs, 1U));
    }

    void assign_types(std::span<SymbolInfo> symbols) override {
        if (!files_.debug) return TypeSource::assign_types(symbols);
        // Searching the units for an address is twenty times faster than reading them.
        constexpr size_t kMostSearches = 16;
        std::vector<uint64_t> addresses;
        for (const SymbolInfo& symbol : symbols) {
            const SymbolInfo::Placement& place = *symbol.placement;
            if (!symbol.typed()) addresses.push_back(place.entry.value_or(place.address));
        }
        if (!addresses.empty() && addresses.size() <= kMostSearches && !files_.debug->relocatable() &&
            !options_.whole_graph)
            bind(symbols, addresses);
        if (!std::ranges::all_of(symbols, &SymbolInfo::typed)) bind(symbols, {});
    }

    void define(std::span<SymbolInfo> symbols) override {
        if (!files_.debug) return TypeSource::define(symbols);
        bind(symbols, {}, true);
    }

private:
    /// With `addresses`, it reads only the units that hold one, and accepts only what no other could
    /// overrule.
    void bind(std::span<SymbolInfo> symbols, const std::vector<uint64_t>& addresses,
              bool keeps_definitions = false) {
        // The DWARF may have a symbol table of its own, so indices mean nothing.
        boost::unordered_flat_map<std::pair<uint64_t, std::string_view>, std::vector<SymbolInfo*>> by_place;
        BloomFilter wanted_addresses(symbols.size());
        for (SymbolInfo& symbol : symbols) {
            if (symbol.typed()) continue;
            by_place[{symbol.placement->address, symbol.section}].push_back(&symbol);
            wanted_addresses.add(symbol.placement->address);
        }
        const object::ElfFile& elf = files_.with_symbols();
        const auto for_each_match = [&](const object::Symbol& symbol, auto visit) {
            if (!wanted_addresses.may_have(symbol.value)) return;
            const auto found =
                by_place.find({symbol.value, symbol.in_section() ? elf.section(symbol.section).name : ""});
            if (found == by_place.end()) return;
            for (SymbolInfo* info : found->second) {
                if (const std::optional<Tie> tie = tie_between(symbol, *info)) visit(*info, *tie);
            }
        };
        bool any = false;
        const SymbolBinder binder(files_, [&](const object::Symbol& symbol) {
            bool matches = false;
            for_each_match(symbol, [&](const SymbolInfo&, Tie) { any = matches = true; });
            return matches;
        });
        if (!any) return;
        const auto loader = std::make_shared<TypeLoader>(
            image_, TypeLoader::Options{.jobs = options_.jobs,
                                        .make_policy =
                                            [&](const ObjectFiles&) {
                                                return std::make_unique<ChosenSymbols>(binder, addresses,
                                                                                       keeps_definitions);
                                            },
                                        .debug_roots = options_.debug_roots});
        const auto graph = std::make_shared<const OwnedGraph>(loader->finish({}).graph);
        const dwarf::FileResult& file = loader->inputs().front().dwarf;
        for (const TypedSymbol& typed : binder.bind(file, *graph)) {
            const Definition* definition = typed.definition;
            if (definition == nullptr || definition->type == TypeId::Void) continue;
            const bool renamed = definition->extras && definition->extras->linkage_name == typed.name;
            const bool certain = definition->has_address &&
                                 definition->address == binder.definition_address(typed.symbol) &&
                                 (renamed || graph->name(definition->name) == typed.name);
            if (!addresses.empty() && !certain) continue;
            for_each_match(typed.symbol, [&](SymbolInfo& info, Tie tie) {
                const TypeId type =
                    tie == Tie::Resolver ? resolved_type(*graph, definition->type) : definition->type;
                if (tie != Tie::Itself && (type == TypeId::Void || info.typed())) return;
                if (keeps_definitions && !info.placement->is_indirect) info.definition = {loader, definition};
                info.graph = graph;
                info.type = type;
                if (tie == Tie::Itself) info.size = typed.symbol.size;
                info.format = format_;
                info.source_file = file.unit_names[definition->unit];
            });
        }
    }

    Blob image_;
    ObjectFiles files_;
    OpenOptions options_;
    std::string_view format_;
    std::shared_ptr<const TypeGraph> graph_;
};

}  // namespace

LoadedTypes::LoadedTypes(const Blob& image, const OpenOptions& options, std::shared_ptr<const btf::File> base,
                         bool prefers_ctf)
    : loader(image, {.jobs = options.jobs,
                     .make_policy = options.layouts ? no_symbol_policy : every_symbol_policy,
                     .layouts = options.layouts,
                     .debug_roots = options.debug_roots,
                     .base = std::move(base),
                     .prefers_ctf = prefers_ctf}),
      graph(std::make_shared<OwnedGraph>(loader.finish({}).graph)) {
    Declarations declarations(*graph, true);
    for (const TypeLoader::Input& input : loader.inputs()) {
        if (input.policy) input.policy->declare(input.dwarf, declarations);
    }
}

std::unique_ptr<TypeSource> open_loaded_source(Blob image, ObjectFiles files, const OpenOptions& options,
                                               std::string_view format) {
    return std::make_unique<LoadedSource>(std::move(image), std::move(files), options, format);
}

}  // namespace symtype
