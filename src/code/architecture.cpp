#include "code/architecture.h"

#include <array>
#include <elf.h>

namespace symtype::code {
namespace {

constexpr Architecture kX86{.stack_pointer = 7,
                            .frame_pointer = 6,
                            .return_address = 16,
                            .registers = bits(0, 16),
                            .callee_saved = bit(3) | bit(6) | bits(12, 15),
                            .pushed_by_call = 8,
                            .red_zone = 128,
                            .instruction_alignment = 1,
                            .final_system_calls = {60, 231, 15}};

constexpr Architecture kAArch64{.stack_pointer = 31,
                                .frame_pointer = 29,
                                .return_address = 30,
                                .registers = bits(0, 39),
                                .callee_saved = bits(19, 29) | bits(32, 39),
                                .pushed_by_call = 0,
                                .red_zone = 0,
                                .instruction_alignment = 4,
                                .final_system_calls = {93, 94, 139}};

}  // namespace

const Architecture* Architecture::of(uint16_t machine) {
    if (machine == EM_X86_64) return &kX86;
    return machine == EM_AARCH64 ? &kAArch64 : nullptr;
}

std::string Architecture::name_of(Register reg) const {
    static constexpr std::array kFirstEight = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"};
    if (reg == kNoRegister) return "?";
    if (is_x86()) {
        if (reg == return_address) return "ra";
        return reg < kFirstEight.size() ? kFirstEight[reg] : 'r' + std::to_string(reg);
    }
    if (reg == stack_pointer) return "sp";
    return reg < 32 ? 'x' + std::to_string(reg) : 'd' + std::to_string(reg - 24);
}

Register Architecture::from_dwarf(uint64_t number) const {
    if (number < 32 && (registers >> number & 1) != 0) return static_cast<Register>(number);
    return !is_x86() && number >= 72 && number < 80 ? static_cast<Register>(number - 40) : kNoRegister;
}

}  // namespace symtype::code
