#pragma once

// What the analysis is told rather than finds out. Whoever knows the kind of file gathers it.

#include <string>
#include <vector>

#include "code/image.h"
#include "code/problem.h"
#include "code/state.h"

namespace symtype::code {

/// The author's word on the state before an instruction. The kinds are numbered as in <symtype/linkage.h>.
struct Hint {
    enum class Kind : uint8_t {
        Function = 1,  ///< As on entry to a function.
        Cfa,           ///< The CFA is `base` + `offset`.
        CfaIndirect,   ///< The CFA is the pointer at `base` + `offset`, plus `addend`.
        Saved,         ///< The caller's `reg` is at the CFA + `offset`.
        InRegister,    ///< The caller's `reg` is in `base`.
        EndOfStack,
        Undefined,
        Save,
        Restore,  ///< As at the nearest Save before it.
    };
    uint64_t address = 0;
    Kind kind = Kind::Function;
    Register reg = kNoRegister;
    Register base = kNoRegister;
    int32_t offset = 0;
    int32_t addend = 0;
};

/// A way to go that the instructions do not show, such as to an exception's landing pad.
struct ExtraEdge {
    Range from;  ///< Each call in it may go there, or its first instruction if it has no call.
    uint64_t to = 0;
};

/// The bytes of arguments that are dropped when an extra edge is taken from here on.
struct PushedArguments {
    uint64_t address = 0;
    int64_t size = 0;
};

/// Code whose extent is known from something other than a symbol.
struct KnownCode {
    Range range;
    bool starts_with_frame = false;  ///< So that it continues other code, and is not called.
};

/// The lists of places are sorted by address.
struct Facts {
    std::vector<Hint> hints;
    std::vector<ExtraEdge> edges;
    std::vector<PushedArguments> pushed_arguments;
    std::vector<KnownCode> known_code;
    std::vector<std::string> noreturn;  ///< Besides those of the C and C++ libraries.

    [[nodiscard]] std::span<const Hint> hints_in(Range range) const;
    [[nodiscard]] const ExtraEdge* edge_from(uint64_t address) const;
    [[nodiscard]] int64_t pushed_arguments_at(uint64_t address) const;
    [[nodiscard]] bool never_returns(std::string_view function) const;
};

/// The hints that <symtype/linkage.h> left in the file, sorted.
std::vector<Hint> read_hints(const Image& image);
/// What is wrong with a hint, if a path that leads to it with `state` knows better. For a Restore, `saved` is
/// the state that it restores.
std::optional<Problem> contradiction(const Hint& hint, const Architecture& architecture, const State& state,
                                     const State* saved);
/// Save and Restore are for the caller to handle. `anchor` is for a new place on the stack, if one is needed.
void apply_hint(const Hint& hint, const Architecture& architecture, uint32_t anchor, State& state);

}  // namespace symtype::code
