#pragma once

#include <optional>

#include "code/instruction.h"
#include "support/bytes.h"

namespace symtype::code::x86 {

/// Where a number comes from that differs between instructions of one shape.
enum class Source : uint8_t { None, Displacement, RipRelative, Immediate, NegatedImmediate, Relative };

struct Field {
    uint8_t offset = 0;
    uint8_t bits = 0;

    [[nodiscard]] int64_t read(const uint8_t* bytes) const {
        return bits == 0 ? 0 : sign_extend(load<uint64_t>(bytes + offset, ByteOrder::Little), bits);
    }
};

/// What all instructions mean that differ only in their displacement and immediate.
struct Shape {
    Instruction instruction;
    std::array<Source, 3> sources{};
    Source target = Source::None;
    uint8_t varying_effects = 0;     ///< The later ones have no source.
    bool zero_does_nothing = false;  ///< "lock or $0, (%rsp)" is a fence or a stack probe, and no store.
    Field displacement;
    Field immediate;
    uint8_t key_length = 0;  ///< How many bytes fix the shape. Zero if that is not known.
};

/// Nothing if no known instruction starts the bytes, which are part of a Blob. It is slow.
std::optional<Shape> shape_of(Bytes bytes);

/// The length of a VEX or EVEX instruction that is newer than the decoder, or zero. None changes the stack,
/// but for APX's, which are left out.
size_t vector_instruction_length(Bytes bytes);

}  // namespace symtype::code::x86
