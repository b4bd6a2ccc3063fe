#pragma once

// The interpreter knows every way to the CFA, but ORC has room for one, and the kernel's unwinder is tested
// with those that objtool picks. This picks the same: a rule stays in force until an instruction sets up or
// takes down a frame, and a register is saved from its first store until it is loaded from there.

#include "code/interpreter.h"
#include "kernel/objtool/frame.h"

namespace symtype::objtool {

struct TrackedFrame {
    Frame frame;
    code::State
        state;  ///< Holds nothing but places on the stack, since the first path to a join stands for all.
    uint16_t pointers = 0;  ///< The registers that may hold one.

    /// Begins with all that a rule says. `anchor` is for the stack pointer, if the rule does not place it.
    void reset(const Frame& rule, uint32_t anchor);
    /// Applies an instruction that involves neither the stack pointer nor the frame pointer.
    void clobber(uint16_t registers) {
        if ((registers & pointers) == 0) return;
        code::for_each_register(registers & pointers, [&](code::Register reg) { state.registers[reg] = {}; });
        pointers &= static_cast<uint16_t>(~registers);
    }
    /// Whether the stack is as the function found it.
    [[nodiscard]] bool is_unwound() const;
};

class FrameTracker {
public:
    enum class Trouble : uint8_t { None, NoFrame, Realignment, StackPointer };

    FrameTracker() { reset(); }
    /// Begins a new walk.
    void reset();
    Trouble step(const code::Instruction& instruction, uint32_t anchor, TrackedFrame& tracked);
    /// A push or a pop that the decoder does not describe.
    Trouble move_stack(int64_t bytes, TrackedFrame& tracked);

private:
    code::Interpreter interpreter_;
};

}  // namespace symtype::objtool
