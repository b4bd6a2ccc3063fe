#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace symtype {

/// A unit's place in the input. It decides all order, whichever thread reads the unit.
struct UnitKey {
    uint32_t input = 0;
    uint32_t unit = 0;

    auto operator<=>(const UnitKey&) const = default;
};

namespace dedup {

/// A set of instances that will become one type. A shape's id is also the class of all its instances, until
/// a conflict splits variants from it; those are numbered after the shapes.
using ClassId = uint32_t;
/// What a forward declaration refers to: it may yet be any class.
inline constexpr ClassId kForward = 0;

/// One occurrence of a shape in a unit.
struct Instance {
    ClassId group = kForward;
    uint32_t first_edge = 0;
};

/// All that is kept of a unit: what its shapes leave out.
struct UnitInstances {
    UnitKey key;
    /// Definitions, and types that no other type uses. Instance 0 stands for every forward declaration.
    std::vector<Instance> instances;
    /// For each instance, the instance that each of its shape's leaves referred to, from left to right.
    std::vector<uint32_t> edges;
    /// Instances from here on serve only symbols.
    uint32_t first_symbol_instance = 0;
    /// The instance of each of Unit::symbols.
    std::vector<uint32_t> symbols;
};

}  // namespace dedup
}  // namespace symtype
