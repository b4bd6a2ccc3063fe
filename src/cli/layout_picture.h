#pragma once

#include "cli/query.h"
#include "types/query/layout.h"

namespace symtype::cli {

/// Draws a type's bytes, 64 to a row. Rows that one member or hole fills are folded.
void draw_layout(const Layout& layout, const Palette& colours, TextOutput& out);

}  // namespace symtype::cli
