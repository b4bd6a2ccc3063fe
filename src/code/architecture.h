#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace symtype::code {

/// DWARF's number for a general register. On x86-64, 16 is the return address. On AArch64, 32 to 39 are d8 to
/// d15, the only vector registers that a function must preserve.
using Register = uint8_t;
/// Holds a value between the effects of one instruction.
inline constexpr Register kTemporary = 40;
inline constexpr Register kNoRegister = 41;
inline constexpr size_t kRegisterCount = 42;

using RegisterSet = uint64_t;
constexpr RegisterSet bit(unsigned reg) { return RegisterSet{1} << reg; }
constexpr RegisterSet bits(unsigned first, unsigned last) { return bit(last + 1) - bit(first); }

void for_each_register(RegisterSet set, auto visit) {
    for (; set != 0; set &= set - 1) visit(static_cast<Register>(std::countr_zero(set)));
}

/// What the analysis knows of a processor and its calling convention.
struct Architecture {
    Register stack_pointer;
    Register frame_pointer;
    Register return_address;
    RegisterSet registers;
    RegisterSet callee_saved;
    int32_t pushed_by_call;  ///< Zero where the return address is in a register.
    int32_t red_zone;        ///< The bytes below the stack pointer that a signal leaves alone.
    uint8_t instruction_alignment;
    /// Linux's exit, exit_group and rt_sigreturn.
    std::array<uint8_t, 3> final_system_calls;

    /// The architecture of an ELF machine number, or null.
    static const Architecture* of(uint16_t machine);

    [[nodiscard]] bool is_x86() const { return pushed_by_call != 0; }
    /// What an unwinder has to recover.
    [[nodiscard]] RegisterSet preserved() const { return callee_saved | bit(return_address); }
    [[nodiscard]] RegisterSet scratch() const { return registers & ~callee_saved & ~bit(stack_pointer); }

    [[nodiscard]] std::string name_of(Register reg) const;
    [[nodiscard]] static unsigned dwarf_number(Register reg) { return reg < 32 ? reg : reg + 40U; }
    /// kNoRegister for one that is not tracked.
    [[nodiscard]] Register from_dwarf(uint64_t number) const;
};

}  // namespace symtype::code
