#pragma once

#include <set>

#include "import/verdict.h"
#include "types/compare/side.h"

namespace symtype::imports {

/// Holds an importer's types against a provider's, through all pointers and callbacks.
/// The names of typedefs do not count, nor does a struct that the importer leaves opaque or the provider
/// never defines.
class TypeChecker {
public:
    struct Pair {
        Kind kind = Kind::Variable;
        TypeId expected = TypeId::Void;
        TypeId actual = TypeId::Void;

        auto operator<=>(const Pair&) const = default;
    };

    TypeChecker(Side& importer, Side& provider) : importer_(importer), provider_(provider) {}

    /// Says that the pair will be checked. Imports lead to much the same types, so those that were announced
    /// are compared at once.
    void announce(Pair pair) { announced_.push_back(pair); }
    /// The first difference.
    std::optional<Refusal> check(Pair pair, std::string_view name);

private:
    void settle_announced();
    bool agree(std::span<const Pair> pairs);
    std::optional<Refusal> compare(std::span<const Pair> pairs, std::string_view name);

    Side& importer_;
    Side& provider_;
    std::vector<Pair> announced_;
    std::set<Pair> agreeing_;
};

}  // namespace symtype::imports
