#pragma once

#include <cstdint>

#include "code/architecture.h"

namespace symtype::code {

/// Something that the walk of a routine came upon.
struct Problem {
    enum class Kind : uint8_t {
        // Faults of the code.
        Unbalanced,    ///< It leaves with `number` bytes still on the stack.
        Unrestored,    ///< It leaves with the stack pointer at a distance from the CFA that varies.
        Conflict,      ///< Paths meet with stacks that are `number` and `other` bytes deep.
        SignConflict,  ///< Paths meet with the return address signed on only one.
        HintedCfa,     ///< A hint puts the CFA `number` bytes above where a path to it has it.
        HintedSave,    ///< A hint puts the caller's register `number` where a path to it did not.
        StillSigned,   ///< It leaves without authenticating the return address.
        Clobbered,     ///< It leaves with `registers` changed.
        FallsThrough,  ///< It runs off its end, to the address `number`.
        EntersData,    ///< It goes to the address `number`, which holds data.
        // Limits of the analysis.
        Undecodable,
        UnknownJump,
        LostCfa,
        UnknownExit,  ///< It leaves with a stack pointer or with `registers` that come from untracked places.
        SpecialEntry,   ///< It is said to be entered with a frame, and makes no sense as a function.
        UnmatchedHint,  ///< A hint restores a state that was not saved.
        TooComplex,
    };

    Kind kind;
    uint64_t address = 0;
    int64_t number = 0;
    int64_t other = 0;
    RegisterSet registers = 0;

    [[nodiscard]] bool is_fault() const { return kind < Kind::Undecodable; }
    /// Whether the frames that were computed cannot be trusted, or do not cover the routine.
    [[nodiscard]] bool spoils_frames() const {
        return kind != Kind::Clobbered && kind != Kind::FallsThrough && kind != Kind::StillSigned &&
               registers == 0;
    }
};

}  // namespace symtype::code
