#pragma once

#include <optional>

#include "object/symbol_table.h"

namespace symtype::object {

/// In Symbol::other of a variable: its size is only the room up to the next symbol. XCOFF's labels are such.
inline constexpr uint8_t kSizeIsBound = 0x10;

/// Whether the symbol allows that its variable has this size.
inline bool may_have_size(const Symbol& symbol, std::optional<uint64_t> size) {
    return size && ((symbol.other & kSizeIsBound) != 0 ? *size <= symbol.size : *size == symbol.size);
}

}  // namespace symtype::object
