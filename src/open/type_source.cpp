#include "open/type_source.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "support/hash.h"
#include "symbols/symbol_names.h"
#include "types/print/graph_dump.h"
#include "types/query/type_names.h"

namespace symtype {
namespace {

/// Where the DataSection nodes put each variable.
class VariablePlaces {
public:
    struct Place {
        std::string_view section;
        uint64_t offset;
    };

    explicit VariablePlaces(const TypeGraph& graph) : graph_(graph) {}

    const Place* find(TypeId variable) {
        if (!std::exchange(indexed_, true)) {
            std::vector<Member> scratch;
            for (const TypeId section : graph_.select({Kind::DataSection}, std::nullopt)) {
                for (const Member& entry : graph_.members(section, scratch))
                    places_.try_emplace(entry.type, Place{graph_.name_of(section), entry.extent_offset()});
            }
        }
        const auto found = places_.find(variable);
        return found == places_.end() ? nullptr : &found->second;
    }

private:
    const TypeGraph& graph_;
    bool indexed_ = false;
    boost::unordered_flat_map<TypeId, Place> places_;
};

}  // namespace

void TypeSource::assign_types(std::span<SymbolInfo> symbols) {
    if (symbols.empty()) return;
    const std::shared_ptr<const TypeGraph> types = graph();
    const std::string_view first_name = without_version(symbols.front().name);
    const bool one_name = std::ranges::all_of(
        symbols, [&](const SymbolInfo& symbol) { return without_version(symbol.name) == first_name; });
    // A base's declaration may be that of a namesake there, so only the file's own count.
    boost::unordered_flat_map<std::string_view, std::vector<TypeId>, TextHash> by_name;
    for (const TypeId id :
         types->select(kDeclarations, one_name ? std::optional(first_name) : std::nullopt)) {
        if (id >= first_own_type()) by_name[types->name_of(id)].push_back(id);
    }
    VariablePlaces places(*types);
    for (SymbolInfo& symbol : symbols) {
        const auto candidates = by_name.find(without_version(symbol.name));
        if (symbol.typed() || candidates == by_name.end()) continue;
        const bool is_unique = candidates->second.size() == 1 && !symbol.placement->has_namesake;
        const auto is_global = [&](TypeId id) {
            return types->type(id).detail == static_cast<uint32_t>(Linkage::Global);
        };
        // Among statics of its name, a global is still known by its linkage.
        const bool is_the_global = !is_unique && symbol.placement->binding != "local" &&
                                   !is_old_version(symbol.name) &&
                                   std::ranges::count_if(candidates->second, is_global) == 1;
        for (const TypeId id : candidates->second) {
            const Type declaration = types->type(id);
            if (declaration.kind != symbol.kind) continue;
            if (!is_unique && !(is_the_global && is_global(id))) {
                const VariablePlaces::Place* place = places.find(id);
                if (place == nullptr || place->section != symbol.section ||
                    place->offset != symbol.placement->section_offset)
                    continue;
            }
            symbol.graph = types;
            symbol.type = declaration.target;
            symbol.format = format();
        }
    }
}

std::vector<SymbolInfo> TypeSource::declarations(std::optional<std::string_view> name) {
    const std::shared_ptr<const TypeGraph> types = graph();
    std::vector<TypeId> ids = types->select(kDeclarations, name);
    const auto own = std::ranges::lower_bound(ids, first_own_type());
    if (!name || own != ids.end()) ids.erase(ids.begin(), own);
    VariablePlaces places(*types);
    std::vector<SymbolInfo> symbols;
    symbols.reserve(ids.size());
    for (const TypeId id : ids) {
        const Type declaration = types->type(id);
        const VariablePlaces::Place* place = declaration.kind == Kind::Variable ? places.find(id) : nullptr;
        symbols.push_back({.name = std::string(types->name(declaration.name)),
                           .kind = declaration.kind,
                           .size = types->size_of(id),
                           .section = std::string(place != nullptr ? place->section : ""),
                           .graph = types,
                           .type = declaration.target,
                           .scope = scope_of(id),
                           .format = format()});
    }
    return symbols;
}

void TypeSource::dump_raw(std::span<const TypeId> types, TextOutput& out) {
    write_listing(*graph(), types, out);
}

}  // namespace symtype
