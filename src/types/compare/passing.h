#pragma once

#include "types/compare/side.h"

namespace symtype {

/// Whether a struct or union that has only gained members, and kept its size, now travels in other registers
/// when it is passed by value. That goes by the rules of x86-64 and AArch64.
bool is_passed_differently(Side& before, TypeId old_record, Side& after, TypeId new_record);

}  // namespace symtype
