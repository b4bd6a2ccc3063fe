#pragma once

#include "unwind/table.h"

namespace symtype::unwind {

/// Encodes rows as the instructions of an FDE that covers `range`, on a CIE whose own give `initial`.
/// Code that no row holds is marked as impossible to unwind from. Nothing if the CIE cannot express the rows.
std::optional<std::vector<uint8_t>> encode_cfi_program(std::span<const Row> rows, code::Range range,
                                                       const Cie& cie, const CfiRow& initial,
                                                       const code::Image& image);

}  // namespace symtype::unwind
