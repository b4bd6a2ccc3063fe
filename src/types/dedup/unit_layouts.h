#pragma once

#include <functional>

#include "types/dedup/unit.h"

namespace symtype {

/// What one unit knows of the layouts of some types: those types, and all that they hold by value.
class UnitLayouts {
public:
    /// `is_wanted` is asked about each named type.
    UnitLayouts(Unit& unit, const std::function<bool(const Type&)>& is_wanted);

    [[nodiscard]] bool has_any() const { return !kept_.empty(); }
    /// Whether a wanted type is a struct or union that the unit defines, or a typedef of one.
    [[nodiscard]] bool has_record() const { return has_record_; }
    /// Whether a part is only declared here, as C++ may do with a base or a member's class.
    [[nodiscard]] bool lacks_a_part() const { return lacks_a_part_; }

    /// Drops the rest of the unit. A named type that is only pointed to becomes a forward.
    void drop_the_rest();

private:
    void keep(TypeId id);

    TypeStore& store_;
    std::vector<TypeId> kept_;
    std::vector<bool> is_kept_;
    bool has_record_ = false;
    bool lacks_a_part_ = false;
};

}  // namespace symtype
