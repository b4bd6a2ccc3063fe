#pragma once

#include "check/finding.h"
#include "unwind/survey.h"

namespace symtype::check {

/// Drops the findings in the start-up code that the toolchain puts into every linked file. It has neither
/// sizes nor CFI, and there is nothing that a user could do about it.
void excuse_startup_code(const unwind::Survey& survey, std::vector<Finding>& findings);

}  // namespace symtype::check
