#pragma once

#include <functional>

#include "types/dedup/unit.h"

namespace symtype {

/// Whether the unit alone has the whole layout of a wanted struct or union, which may be known by a typedef.
/// In C++ it may only declare a base or a member's class.
bool has_layout_of(const Unit& unit, const std::function<bool(const Type&)>& is_wanted);

}  // namespace symtype
