#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "code/value.h"
#include "kernel/objtool/registers.h"
#include "support/hash.h"

namespace symtype::objtool {

/// In ORC's order.
enum class FrameType : uint8_t { Undefined, EndOfStack, Call, Registers, PartialRegisters };

/// The one way of unwinding that is in force at an instruction. All paths to it must agree on this.
struct Frame {
    static constexpr std::array<code::Register, 6> kCalleeSaved = {kBp, 3, 12, 13, 14, 15};

    /// Where on the stack each callee-saved register is kept.
    std::array<code::Value, kCalleeSaved.size()> saved;
    int32_t offset = 0;
    FrameType type = FrameType::Undefined;
    code::Register base = code::kNoRegister;
    bool is_indirect = false;
    /// While the stack is realigned without a frame pointer to the caller: the register that was given the
    /// CFA.
    code::Register holder = code::kNoRegister;
    // Paths may differ in the rest.
    bool is_signal = false;
    bool is_frozen = false;  ///< A hint has said that nothing is known.
    bool misuses_frame_pointer = false;
    std::array<uint8_t, 5> padding{};

    static Frame at_entry() { return {.offset = 8, .type = FrameType::Call, .base = kSp}; }

    [[nodiscard]] code::Value saved_frame_pointer() const { return saved[0]; }
    [[nodiscard]] bool is_realigned() const { return holder != code::kNoRegister; }
    /// Whether the frame pointer points at its own old value, below the return address.
    [[nodiscard]] bool has_record() const;
    [[nodiscard]] bool agrees_with(const Frame& other) const;
    bool operator==(const Frame&) const = default;
};

/// "cfa=rsp+16 rbx=[cfa-16]".
std::string to_text(const Frame& frame);

/// Numbers the distinct frames, of which a kernel has few. Zero is none.
class FrameTable {
public:
    uint32_t intern(const Frame& frame);
    [[nodiscard]] const Frame& operator[](uint32_t id) const { return frames_[id]; }

private:
    struct Hash {
        static_assert(std::has_unique_object_representations_v<Frame>);
        size_t operator()(const Frame& frame) const { return XXH3_64bits(&frame, sizeof frame); }
    };

    std::vector<Frame> frames_{1};
    boost::unordered_flat_map<Frame, uint32_t, Hash> ids_;
};

}  // namespace symtype::objtool
