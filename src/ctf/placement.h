#pragma once

#include "ctf/conflicts.h"
#include "ctf/symbol_tables.h"

namespace symtype::ctf {

/// A name that the output is to give a type.
struct LinkSymbol {
    std::string_view name;  ///< Not in the graph's own text, which moves as it grows.
    TypeId type = TypeId::Void;
    uint32_t unit = 0;  ///< That of its definition.
    SymbolEntry::Source listed_in = SymbolEntry::Source::DataTable;
    /// In the target's .dynsym, if the tables follow one.
    uint32_t index = 0;
    /// An earlier one has its name and type. It is listed only if its child gives a forward another meaning.
    bool is_repeat = false;
};

/// Which types the parent takes.
enum class Sharing : uint8_t {
    Unconflicted,  ///< All that it can.
    Duplicated,    ///< Of those, only what several children need.
};

struct PlacementOptions {
    Sharing sharing = Sharing::Unconflicted;
    /// List every symbol in its child, as a kernel needs: each module has its own names.
    bool symbols_in_children = false;
};

/// What one dict is to hold.
struct DictPlan {
    std::vector<TypeId> types;   ///< Ascending. The parent's start with void if any type uses it.
    std::vector<TypeId> hidden;  ///< Ascending: those that yield their name to another of the dict.
    std::vector<LinkSymbol> symbols;

    [[nodiscard]] bool empty() const { return types.empty() && symbols.empty(); }
};

/// C's arrays have no index type, but CTF's must name one: the parent's first such type, or else void.
inline bool can_index(const Type& type) {
    return type.kind == Kind::Integer && type.flags == 0 && type.detail == 0 && type.size >= 4;
}

struct Placement {
    DictPlan parent;
    std::vector<DictPlan> children;  ///< By LinkUnit::child. Many are empty.
};

/// Shares out types and symbols among a parent and its children. Changes the graph as find_conflicts() does.
///
/// `units` are in order of their children. A symbol goes to its unit's child if its type is there, or leads
/// to a forward that a child may resolve.
Placement place(OwnedGraph& graph, std::span<const LinkUnit> units, std::span<const LinkSymbol> symbols,
                PlacementOptions options);

}  // namespace symtype::ctf
