#pragma once

// What a decoder tells the analysis: where control goes, and the few effects that can bear on the stack, on
// saved registers or on a switch table. Whatever else an instruction computes is a clobber.

#include <array>
#include <span>

#include "code/architecture.h"

namespace symtype::code {

enum class Flow : uint8_t {
    Next,
    Jump,
    Branch,
    Call,
    IndirectJump,  ///< To the value of kTemporary.
    IndirectCall,
    Return,  ///< To the value of kTemporary. The effects leave the stack pointer as the caller will see it.
    Trap,    ///< Never goes on.
    Breakpoint,  ///< Goes on only under a debugger.
    SystemCall,  ///< kTemporary holds its number.
    Invalid,
};

/// When a branch is taken, in terms of the last comparison. The orders are unsigned.
enum class Condition : uint8_t { Other, Equal, NotEqual, Above, NotAbove, Below, NotBelow };

/// What rules need to know of an instruction, beyond its flow and effects.
enum class Mark : uint8_t {
    None,
    Padding,
    CallLanding,
    // The others matter only to a kernel.
    SetAlignmentCheck,  ///< STAC, which opens user memory.
    ClearAlignmentCheck,
    SetDirection,
    ClearDirection,
    PushFlags,
    PopFlags,
    InterruptReturn,
    FarEntry,  ///< SYSENTER, or a far jump.
    FarReturn,
    Untracked,  ///< A branch that IBT does not check.
    EnqueueCommand,
};

/// "Address" stands for base + (index << shift) + value. kNoRegister counts as zero.
enum class Op : uint8_t {
    Add,       ///< reg = address
    Subtract,  ///< reg = base - (index << shift)
    And,       ///< reg = base & value
    Extend,    ///< reg = the low `width` bytes of base
    Insert,    ///< The 16 bits of reg at `shift` = value
    Load,      ///< reg = the `width` bytes at address
    Store,     ///< The `width` bytes at address = reg; of unknown content for kNoRegister
    Compare,   ///< base with index, or with value
    Sign,      ///< The return address is signed with key `value` (1 or 2), or authenticated (0)
};

struct Effect {
    Op op = Op::Add;
    Register reg = kNoRegister;
    Register base = kNoRegister;
    Register index = kNoRegister;
    uint8_t shift = 0;
    uint8_t width = 8;
    bool is_signed = false;
    uint8_t count =
        1;  ///< A Load or Store moves so many registers from `reg` on, each after the last in memory.
    int64_t value = 0;
};

struct Instruction {
    Flow flow = Flow::Next;
    Condition condition = Condition::Other;
    Mark mark = Mark::None;
    uint8_t length = 0;
    uint8_t effect_count = 0;
    bool keeps_flags = false;
    bool reads_target = false;  ///< `target` is the address of data that the instruction reads.
    uint64_t target = 0;        ///< Of a direct jump or call, or of an operand relative to the instruction.
    RegisterSet clobbers = 0;   ///< Unknown after the effects.
    RegisterSet assigns = 0;    ///< By the effects.
    RegisterSet escapes = 0;    ///< Copied to where the effects do not say.
    std::array<Effect, 3> effect_storage;

    void add(const Effect& effect) {
        effect_storage[effect_count++] = effect;
        if (effect.op != Op::Store) assigns |= bits(effect.reg, effect.reg + effect.count - 1U);
    }
    [[nodiscard]] std::span<const Effect> effects() const { return {effect_storage.data(), effect_count}; }
    [[nodiscard]] bool is_call() const { return flow == Flow::Call || flow == Flow::IndirectCall; }
    [[nodiscard]] bool may_go_on() const {
        return flow == Flow::Next || flow == Flow::Branch || flow == Flow::Breakpoint ||
               flow == Flow::SystemCall || is_call();
    }
};

}  // namespace symtype::code
