#pragma once

#include "import/linux/gate.h"

namespace symtype::imports {

/// The importer with its relocations rewritten, which needs the gate and `modules`. No verdict may be a
/// refusal.
std::vector<uint8_t> bind_importer(const Setting& setting, std::span<const Verdict> verdicts,
                                   const Gate& gate, std::span<const Provider* const> modules);

}  // namespace symtype::imports
