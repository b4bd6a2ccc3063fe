#pragma once

#include "unwind/eh_frame.h"

namespace symtype::unwind {

/// Adds what .eh_frame and the exception tables say of where code is and where exceptions land.
/// It says nothing of any routine's frame: the analysis has to be able to contradict the rows.
void add_cfi_facts(const EhFrame& eh_frame, code::Facts& facts);

}  // namespace symtype::unwind
