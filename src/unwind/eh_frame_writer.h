#pragma once

#include "unwind/section_draft.h"
#include "unwind/table.h"

namespace symtype::unwind {

/// The file's .eh_frame, made right. An FDE that is right stays as it is. One that is wrong gets new rows,
/// but keeps its personality routine and exception table. Code without one gets one.
SectionDraft draft_eh_frame(const Survey& survey, const UnwindTable& table);

}  // namespace symtype::unwind
