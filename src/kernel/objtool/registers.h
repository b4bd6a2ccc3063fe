#pragma once

#include "code/architecture.h"

namespace symtype::objtool {

inline constexpr code::Register kAx = 0;
inline constexpr code::Register kDx = 1;
inline constexpr code::Register kDi = 5;
inline constexpr code::Register kBp = 6;
inline constexpr code::Register kSp = 7;
inline constexpr code::Register kR10 = 10;
inline constexpr code::Register kR13 = 13;

}  // namespace symtype::objtool
