#pragma once

#include "diff/interface.h"
#include "types/compare/comparison.h"

namespace symtype::diff {

/// Pairs types by their names and adds them to a comparison. Those without a partner become findings.
class TypePairer {
public:
    TypePairer(Interface& before, Interface& after, Comparison& comparison, std::vector<Finding>& findings)
        : before_(before), after_(after), comparison_(comparison), findings_(findings) {}

    /// "sock", "struct sock", or with `or_enumerator` an enumerator. Returns false if neither file has it.
    bool add_named(std::string_view text, bool or_enumerator);
    /// Every named type that is not a base's, and every anonymous enum.
    void add_all(const Scope& scope);

private:
    using EnumIndex = boost::unordered_flat_map<std::string_view, TypeId, TextHash>;

    /// Structs and unions count as one kind.
    bool add(Kind kind, std::string_view name);
    void add_enum_of(std::string_view enumerator);
    void report_lone(Side& side, TypeId id, std::string name);
    /// Each enumerator's enum.
    const EnumIndex& enums_of(Side& side);

    Interface& before_;
    Interface& after_;
    Comparison& comparison_;
    std::vector<Finding>& findings_;
    std::array<std::optional<EnumIndex>, 2> enums_;
    boost::unordered_flat_set<std::pair<const Side*, TypeId>> reported_;
};

}  // namespace symtype::diff
