#include "code/relocation.h"

#include <elf.h>

namespace symtype::code {
namespace {

using enum RelocationForm;

RelocationRule x86_rule(uint32_t type) {
    switch (type) {
        case R_X86_64_64:
            return {Absolute, 8};
        case R_X86_64_32:
        case R_X86_64_32S:
            return {Absolute, 4};
        case R_X86_64_PC8:
            return {Relative, 1};
        case R_X86_64_PC32:
        case R_X86_64_PLT32:
            return {Relative, 4};
        case R_X86_64_PC64:
            return {Relative, 8};
        case R_X86_64_GOTPCREL:
        case R_X86_64_GOTPCRELX:
        case R_X86_64_REX_GOTPCRELX:
        case R_X86_64_GOTPC32:
        case R_X86_64_GOTTPOFF:
        case R_X86_64_TLSGD:
        case R_X86_64_TLSLD:
        case R_X86_64_GOTPC32_TLSDESC:
            return {.form = Relative, .size = 4, .through_got = true};
        default:
            return {};
    }
}

RelocationRule aarch64_rule(uint32_t type) {
    switch (type) {
        case R_AARCH64_ABS64:
            return {Absolute, 8};
        case R_AARCH64_ABS32:
            return {Absolute, 4};
        case R_AARCH64_PREL64:
            return {Relative, 8};
        case R_AARCH64_PREL32:
            return {Relative, 4};
        case R_AARCH64_PREL16:
            return {Relative, 2};
        case R_AARCH64_CALL26:
        case R_AARCH64_JUMP26:
            return {Branch, 4, 0, 26};
        case R_AARCH64_CONDBR19:
        case R_AARCH64_LD_PREL_LO19:
            return {Branch, 4, 5, 19};
        case R_AARCH64_TSTBR14:
            return {Branch, 4, 5, 14};
        case R_AARCH64_ADR_PREL_LO21:
            return {Adr, 4};
        case R_AARCH64_ADR_PREL_PG_HI21:
        case R_AARCH64_ADR_PREL_PG_HI21_NC:
            return {Page, 4};
        case R_AARCH64_ADR_GOT_PAGE:
        case R_AARCH64_TLSDESC_ADR_PAGE21:
        case R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21:
            return {.form = Page, .size = 4, .through_got = true};
        case R_AARCH64_ADD_ABS_LO12_NC:
        case R_AARCH64_LDST8_ABS_LO12_NC:
            return {PageOffset, 4, 0};
        case R_AARCH64_LDST16_ABS_LO12_NC:
            return {PageOffset, 4, 1};
        case R_AARCH64_LDST32_ABS_LO12_NC:
            return {PageOffset, 4, 2};
        case R_AARCH64_LDST64_ABS_LO12_NC:
            return {PageOffset, 4, 3};
        case R_AARCH64_LDST128_ABS_LO12_NC:
            return {PageOffset, 4, 4};
        default:
            return {};
    }
}

void set_field(uint8_t* instruction, unsigned position, unsigned bits, uint64_t value) {
    const uint32_t mask = ((1U << bits) - 1) << position;
    const uint32_t kept = load<uint32_t>(instruction, ByteOrder::Little) & ~mask;
    store(instruction, kept | (static_cast<uint32_t>(value << position) & mask), ByteOrder::Little);
}

}  // namespace

RelocationRule relocation_rule(uint16_t machine, uint32_t type) {
    return machine == EM_X86_64 ? x86_rule(type) : aarch64_rule(type);
}

void apply_relocation(RelocationRule rule, uint8_t* at, uint64_t place, uint64_t target, ByteOrder order) {
    switch (rule.form) {
        case Ignored:
            return;
        case Absolute:
            return store_sized(at, rule.size, target, order);
        case Relative:
            return store_sized(at, rule.size, target - place, order);
        case Branch:
            return set_field(at, rule.position, rule.bits, (target - place) >> 2);
        case PageOffset:
            return set_field(at, 10, 12, (target & 0xfff) >> rule.position);
        case Adr:
        case Page:
            const uint64_t distance = rule.form == Adr ? target - place : (target >> 12) - (place >> 12);
            set_field(at, 29, 2, distance);
            return set_field(at, 5, 19, distance >> 2);
    }
}

}  // namespace symtype::code
