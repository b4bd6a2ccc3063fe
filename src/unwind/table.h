#pragma once

#include "unwind/survey.h"

namespace symtype::unwind {

/// Rows that follow one another without a gap, within one routine.
struct Run {
    std::vector<Row> rows;

    [[nodiscard]] code::Range range() const { return {rows.front().range.start, rows.back().range.end}; }
};

/// The computed unwind table of a file, in no format yet.
struct UnwindTable {
    std::vector<Run> runs;  ///< By address.
    /// Addresses of code that two routines share, with frames that differ. It has no rows.
    std::vector<uint64_t> disputed;
    /// The code of the routines that were not understood, sorted and merged.
    std::vector<code::Range> unknown;

    [[nodiscard]] bool touches_unknown(code::Range range) const;
};

/// The survey must have kept its rows.
UnwindTable make_table(const Survey& survey);

}  // namespace symtype::unwind
