#include "open/type_source.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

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

/// The Function and Variable nodes of one name.
struct Namesakes {
    std::vector<TypeId> all;
    TypeId global = TypeId::Void;
    uint32_t global_count = 0;
    bool are_placed = false;  ///< Whether their places were looked up.
};

}  // namespace

void TypeSource::assign_types(std::span<SymbolInfo> symbols) {
    if (symbols.empty()) return;
    const std::shared_ptr<const TypeGraph> types = graph();
    const std::string_view first_name = without_version(symbols.front().name);
    const bool one_name = std::ranges::all_of(
        symbols, [&](const SymbolInfo& symbol) { return without_version(symbol.name) == first_name; });
    // A base's declaration may be that of a namesake there, so only the file's own count.
    boost::unordered_flat_map<std::string_view, Namesakes, TextHash> by_name;
    for (const TypeId id :
         types->select(kDeclarations, one_name ? std::optional(first_name) : std::nullopt)) {
        if (id < first_own_type()) continue;
        Namesakes& namesakes = by_name[types->name_of(id)];
        namesakes.all.push_back(id);
        if (types->type(id).detail != static_cast<uint32_t>(Linkage::Global)) continue;
        namesakes.global = id;
        ++namesakes.global_count;
    }
    VariablePlaces places(*types);
    std::map<std::tuple<std::string_view, Kind, std::string_view, uint64_t>, TypeId> by_place;
    for (SymbolInfo& symbol : symbols) {
        const auto found = by_name.find(without_version(symbol.name));
        if (symbol.typed() || found == by_name.end()) continue;
        auto& [name, namesakes] = *found;
        TypeId chosen = namesakes.all.front();
        if (namesakes.all.size() > 1 || symbol.placement->has_namesake) {
            if (!std::exchange(namesakes.are_placed, true)) {
                for (const TypeId id : namesakes.all) {
                    if (const VariablePlaces::Place* place = places.find(id))
                        by_place[{name, types->type(id).kind, place->section, place->offset}] = id;
                }
            }
            const auto placed =
                by_place.find({name, symbol.kind, symbol.section, symbol.placement->section_offset});
            chosen = placed != by_place.end() ? placed->second : TypeId::Void;
            // Among statics of its name, a global is still known by its linkage.
            if (symbol.placement->binding != "local" && !is_old_version(symbol.name) &&
                namesakes.global_count == 1 && types->type(namesakes.global).kind == symbol.kind)
                chosen = std::max(chosen, namesakes.global);
        }
        const Type declaration = types->type(chosen);
        if (declaration.kind != symbol.kind) continue;
        symbol.graph = types;
        symbol.type = declaration.target;
        symbol.format = format();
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
