#pragma once

#include "unwind/section_draft.h"
#include "unwind/table.h"

namespace symtype::unwind {

enum class Format : uint8_t { EhFrame, Sframe2, Sframe3 };

SectionDraft draft_section(const Survey& survey, const UnwindTable& table, Format format);

/// A copy of the relocatable file with this section, and with a type and a size for each function that was
/// understood. Nothing if there is nothing to change.
std::optional<std::vector<uint8_t>> repair_object(const Survey& survey, SectionDraft draft, Format format);

}  // namespace symtype::unwind
