#pragma once

// The relocations that decide where code goes and which data it uses. Others, such as those of thread-local
// storage, leave a number that means nothing to the analysis either way.

#include "support/bytes.h"

namespace symtype::code {

enum class RelocationForm : uint8_t {
    Ignored,
    Absolute,
    Relative,
    Branch,  ///< AArch64: a distance in instructions, in `bits` bits at `position`.
    Adr,
    Page,
    PageOffset,  ///< The low 12 bits, shifted right by `position`.
};

struct RelocationRule {
    RelocationForm form = RelocationForm::Ignored;
    uint8_t size = 0;
    uint8_t position = 0;
    uint8_t bits = 0;
    bool through_got = false;
};

RelocationRule relocation_rule(uint16_t machine, uint32_t type);
/// Makes the `rule.size` bytes at `at`, whose address is `place`, refer to `target`.
void apply_relocation(RelocationRule rule, uint8_t* at, uint64_t place, uint64_t target, ByteOrder order);

}  // namespace symtype::code
