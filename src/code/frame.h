#pragma once

#include <vector>

#include "code/state.h"

namespace symtype::code {

/// Where the caller's value of a register is.
struct Location {
    enum class Kind : uint8_t {
        Lost,
        InRegister,  ///< In `base`.
        AtCfa,       ///< In memory at the CFA plus `offset`.
        AtRegister,  ///< In memory at `base` plus `offset`.
    };
    Register reg = kNoRegister;
    Kind kind = Kind::Lost;
    Register base = kNoRegister;
    int32_t offset = 0;

    bool operator==(const Location&) const = default;
};

/// base + offset or, if it is indirect, the pointer that is stored there, plus `addend`.
struct CfaRule {
    Register base = kNoRegister;
    bool indirect = false;
    int32_t offset = 0;
    int32_t addend = 0;

    bool operator==(const CfaRule&) const = default;
};

/// How to unwind from an instruction: what every table format encodes, each as far as it can.
struct Frame {
    bool outermost = false;
    uint8_t signing_key = 0;
    CfaRule cfa;
    /// By register number. A register that still holds its caller's value, and only there, is left out.
    std::vector<Location> saved;

    /// Whether there is a way to unwind, or to tell that there is no caller.
    [[nodiscard]] bool known() const { return outermost || cfa.base != kNoRegister; }
    [[nodiscard]] const Location* find(Register reg) const;
    bool operator==(const Frame&) const = default;
};

CfaRule cfa_rule(const State& state, const Architecture& architecture);
/// Nothing if the value is only in the register itself.
std::optional<Location> locate(Register reg, const State& state, const Architecture& architecture);
/// Overwrites `frame`, whose memory is used again.
void describe_frame(const State& state, const Architecture& architecture, Frame& frame);

/// "rsp+16", "[rsp+8]+8".
std::string to_text(const CfaRule& rule, const Architecture& architecture);
/// "[cfa-16]", "rax", "lost".
std::string to_text(const Location& location, const Architecture& architecture);

}  // namespace symtype::code
