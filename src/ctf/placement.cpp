#include "ctf/placement.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "ctf/respeller.h"
#include "support/hash.h"

namespace symtype::ctf {
namespace {

/// Tags have a name space for each kind, and all other names share one.
using NameKey = std::pair<Kind, NameId>;
NameKey name_key(const Type& type) { return {type.is_tagged() ? type.kind : Kind::Typedef, type.name}; }

/// Whether it only spells out another type, and so is of no use unless something refers to it.
bool is_auxiliary(const Type& type) {
    return type.kind == Kind::Prototype || (type.is_modifier() && !type.named());
}

class Placer {
public:
    Placer(OwnedGraph& graph, std::span<const LinkUnit> units, PlacementOptions options)
        : graph_(graph),
          store_(graph.store),
          units_(units),
          options_(options),
          conflicts_(find_conflicts(store_, units)),
          shared_(store_.size()),
          votes_(store_.size()),
          respeller_(store_) {}

    Placement run(std::span<const LinkSymbol> symbols) && {
        choose_shared();
        result_.children.resize(units_.empty() ? 0 : units_.back().child + 1);
        for (size_t first = 0, end = 0; first < units_.size(); first = end) {
            while (end < units_.size() && units_[end].child == units_[first].child) ++end;
            fill_child(units_.subspan(first, end - first));
        }
        place_symbols(symbols);
        for (DictPlan& child : result_.children) {
            pin_forwards(child);
            add_symbol_types(child);
        }
        fill_parent();
        return std::move(result_);
    }

private:
    [[nodiscard]] TypeId same_as(TypeId id) const { return conflicts_.same_as[index_of(id)]; }
    [[nodiscard]] bool is_shared(TypeId id) const {
        return index_of(id) < shared_.size() && shared_[index_of(id)];
    }

    void choose_shared() {
        shared_[0] = true;
        if (options_.sharing == Sharing::Unconflicted) {
            for (uint32_t id = 1; id < store_.size(); ++id)
                shared_[id] = same_as(TypeId{id}) == TypeId{id} && !conflicts_.conflicted[id];
            return;
        }
        constexpr uint32_t kNobody = UINT32_MAX;
        std::vector<uint32_t> holder(store_.size(), kNobody);
        std::vector<TypeId> pending;
        const auto share = [&](TypeId id) {
            if (!is_shared(id) && !conflicts_.conflicted[index_of(id)]) pending.push_back(id);
            shared_[index_of(id)] = !conflicts_.conflicted[index_of(id)];
        };
        for (const LinkUnit& unit : units_) {
            for (const TypeId id : unit.types) {
                const uint32_t earlier = std::exchange(holder[index_of(same_as(id))], unit.child);
                if (earlier != kNobody && earlier != unit.child) share(same_as(id));
            }
        }
        while (!pending.empty()) {
            const Type& type = store_[pending.back()];
            pending.pop_back();
            for_each_reference(store_, type, share);
        }
    }

    void vote_for(TypeId id, std::vector<TypeId>& types) {
        if (!is_shared(id) && votes_[index_of(id)]++ == 0) types.push_back(id);
    }

    /// Adds what the types from `first` on need and the parent lacks. All the types must have a vote.
    void close_over(std::vector<TypeId>& types, size_t first) {
        for (size_t next = first; next < types.size(); ++next) {
            for_each_reference(store_, store_[types[next]], [&](TypeId used) {
                if (votes_[index_of(used)] == 0) vote_for(used, types);
            });
        }
        std::ranges::sort(types);
    }

    void fill_child(std::span<const LinkUnit> units) {
        DictPlan& child = result_.children[units.front().child];
        for (const LinkUnit& unit : units) {
            for (const TypeId held : unit.types) {
                const TypeId id = same_as(held);
                if (!is_shared(id) && (!conflicts_.conflicted[index_of(id)] || !is_auxiliary(store_[id])))
                    vote_for(id, child.types);
            }
        }
        close_over(child.types, 0);
        hide_namesakes(child);
        for (const TypeId id : child.types) votes_[index_of(id)] = 0;
    }

    /// libctf finds one type a name in a dict. That is one with a size, and then the one in the most units.
    void hide_namesakes(DictPlan& dict) const {
        const auto merit = [&](TypeId id) {
            return std::pair(!graph_.type(graph_.unqualified(id)).has(Flag::Incomplete),
                             votes_[index_of(id)]);
        };
        boost::unordered_flat_map<NameKey, TypeId> visible;
        for (const TypeId id : dict.types) {
            const Type& type = store_[id];
            if (type.kind == Kind::Integer && type.detail != 0) {
                dict.hidden.push_back(id);  // the older way to spell a bit-field
            } else if (type.named()) {
                const auto [entry, is_new] = visible.try_emplace(name_key(type), id);
                if (!is_new)
                    dict.hidden.push_back(merit(id) > merit(entry->second) ? std::exchange(entry->second, id)
                                                                           : id);
            }
        }
        std::ranges::sort(dict.hidden);
    }

    void place_symbols(std::span<const LinkSymbol> symbols) {
        // A variable must not be mistaken for the symbol of its name, so the tables take their names first.
        boost::unordered_flat_map<std::string_view, TypeId, TextHash> in_parent;
        const bool has_variables = std::ranges::any_of(symbols, [](const LinkSymbol& symbol) {
            return symbol.listed_in == SymbolEntry::Source::Variables;
        });
        boost::unordered_flat_set<std::tuple<const DictPlan*, std::string_view, TypeId>> in_children;
        for (const bool variables : {false, true}) {
            for (LinkSymbol symbol : symbols) {
                if ((symbol.listed_in == SymbolEntry::Source::Variables) != variables) continue;
                symbol.type = same_as(symbol.type);
                DictPlan& child = result_.children[units_[symbol.unit].child];
                const bool needs_child =
                    conflicts_.reaches_conflict[index_of(symbol.type)] && !child.types.empty();
                const bool is_new = needs_child && has_variables &&
                                    in_children.emplace(&child, symbol.name, symbol.type).second;
                if (symbol.is_repeat && !is_new) continue;
                bool is_private = options_.symbols_in_children || !is_shared(symbol.type) || needs_child;
                if (has_variables && !options_.symbols_in_children && (!is_private || !variables)) {
                    const TypeId holder = in_parent.try_emplace(symbol.name, symbol.type).first->second;
                    is_private |= variables && holder != symbol.type;
                }
                (is_private ? child : result_.parent).symbols.push_back(symbol);
                if (is_private && !variables && !options_.symbols_in_children && is_shared(symbol.type))
                    displaced_.push_back(symbol);
            }
        }
    }

    /// A child of several units may hide the very definition that a symbol's forward means. Such a symbol
    /// gets a type of its own, which cites the definition by id.
    void pin_forwards(DictPlan& child) {
        if (child.hidden.empty()) return;
        std::ranges::stable_sort(child.symbols, {}, &LinkSymbol::unit);
        boost::unordered_flat_map<NameKey, TypeId> meant;
        const auto is_transparent = [](const Type& type) {
            return !type.is_tagged() && type.kind != Kind::Void;
        };
        const auto definition = [&](TypeId id) {
            const auto found =
                store_[id].has(Flag::Incomplete) ? meant.find(name_key(store_[id])) : meant.end();
            return found != meant.end() ? found->second : id;
        };
        for (size_t i = 0; i < child.symbols.size(); ++i) {
            LinkSymbol& symbol = child.symbols[i];
            if (i == 0 || symbol.unit != child.symbols[i - 1].unit) {
                respeller_.forget();
                meant.clear();
                for (const TypeId id : child.hidden) {
                    if (store_[id].is_tagged() && std::ranges::binary_search(units_[symbol.unit].types, id))
                        meant.emplace(name_key(store_[id]), id);
                }
            }
            if (!meant.empty()) symbol.type = respeller_.respell(symbol.type, is_transparent, definition);
        }
    }

    void add_symbol_types(DictPlan& child) {
        votes_.resize(store_.size());
        const size_t earlier = child.types.size();
        for (const TypeId id : child.types) votes_[index_of(id)] = 1;
        for (const LinkSymbol& symbol : child.symbols) vote_for(symbol.type, child.types);
        close_over(child.types, earlier);
        for (const TypeId id : child.types) {
            votes_[index_of(id)] = 0;
            if (index_of(id) >= shared_.size() && store_[id].named()) child.hidden.push_back(id);
        }
    }

    /// gdb misses a child's symbol whose type is the parent's. So the parent names it too, where libctf's
    /// look-up of symbols does not look: data as a variable, and a function, like gcc, in its prototype.
    void name_displaced_symbols() {
        if (displaced_.empty()) return;
        boost::unordered_flat_set<NameKey> taken;
        for (const TypeId id : result_.parent.types) taken.insert(name_key(store_[id]));
        std::vector<Member> parameters;
        for (LinkSymbol symbol : displaced_) {
            Type type = store_[symbol.type];
            if (type.kind != Kind::Prototype) {
                symbol.listed_in = SymbolEntry::Source::Variables;
                result_.parent.symbols.push_back(symbol);
                continue;
            }
            type.name = graph_.names.intern(symbol.name);
            parameters.assign(store_.members_of(type).begin(), store_.members_of(type).end());
            if (taken.insert(name_key(type)).second)
                result_.parent.types.push_back(store_.add(type, parameters));
        }
    }

    void fill_parent() {
        for (uint32_t id = 1; id < shared_.size(); ++id) {
            if (shared_[id]) result_.parent.types.push_back(TypeId{id});
        }
        hide_namesakes(result_.parent);
        name_displaced_symbols();
        const bool has_index =
            std::ranges::any_of(result_.parent.types, [&](TypeId id) { return can_index(store_[id]); });
        const auto needs_void = [&](const Type& type) {
            if (type.kind == Kind::Array) return !has_index;
            const bool has_target =
                type.is_modifier() || type.kind == Kind::Pointer || type.kind == Kind::Prototype;
            return has_target && type.target == TypeId::Void;
        };
        if (std::ranges::any_of(store_.types, needs_void))
            result_.parent.types.insert(result_.parent.types.begin(), TypeId::Void);
    }

    OwnedGraph& graph_;
    TypeStore& store_;
    std::span<const LinkUnit> units_;
    PlacementOptions options_;
    Conflicts conflicts_;
    std::vector<bool> shared_;  ///< The types that pin_forwards() makes lie past its end.
    /// By type, for the child at hand: in how many of its units it is. Zero for a type that it does not hold.
    std::vector<uint32_t> votes_;
    Respeller respeller_;
    std::vector<LinkSymbol> displaced_;  ///< Those that are in a child only so that their forwards resolve.
    Placement result_;
};

}  // namespace

Placement place(OwnedGraph& graph, std::span<const LinkUnit> units, std::span<const LinkSymbol> symbols,
                PlacementOptions options) {
    return Placer(graph, units, options).run(symbols);
}

}  // namespace symtype::ctf
