#pragma once

#include "cli/query.h"
#include "diff/diff.h"

namespace symtype::cli {

/// How many findings there are of each Impact.
std::array<size_t, 3> count_impacts(const diff::Diff& diff);

/// Both list the findings of at least this impact, and count all.
void write_diff_text(diff::Diff& diff, Impact least, const Palette& palette, TextOutput& out);
void write_diff_json(diff::Diff& diff, Impact least, TextOutput& out);

}  // namespace symtype::cli
