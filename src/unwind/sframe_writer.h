#pragma once

#include "unwind/section_draft.h"
#include "unwind/table.h"

namespace symtype::unwind {

/// The table as an .sframe section of version 2 or 3.
SectionDraft draft_sframe(const code::Image& image, const UnwindTable& table, unsigned version);

}  // namespace symtype::unwind
