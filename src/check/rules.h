#pragma once

#include "check/finding.h"
#include "unwind/survey.h"

namespace symtype::check {

/// Types, sizes and overlap of symbols, and code that has none.
void check_symbols(const unwind::Survey& survey, std::vector<Finding>& findings);
/// What the walk of each routine found, and its CFI.
void check_routines(const unwind::Survey& survey, std::vector<Finding>& findings);
/// The stack note, and landing pads: if the file claims to have them, or if they are `required`.
void check_hardening(const unwind::Survey& survey, bool landing_pads_required,
                     std::vector<Finding>& findings);
/// Why routines get no rows.
void explain_missing_rows(const unwind::Survey& survey, std::vector<Finding>& findings);

}  // namespace symtype::check
