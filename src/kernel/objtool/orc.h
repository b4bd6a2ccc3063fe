#pragma once

// The ORC format: .orc_unwind_ip holds places, and .orc_unwind how to unwind from each up to the next.

#include <optional>

#include "kernel/objtool/dialect.h"
#include "kernel/objtool/frame.h"

namespace symtype::objtool {

inline constexpr std::string_view kOrcEntries = ".orc_unwind";
inline constexpr std::string_view kOrcPlaces = ".orc_unwind_ip";

struct OrcEntry {
    static constexpr size_t kSize = 6;

    int16_t sp_offset = 0;
    int16_t bp_offset = 0;
    OrcBase sp_base = OrcBase::None;
    OrcBase bp_base = OrcBase::None;
    FrameType type = FrameType::Undefined;
    bool is_signal = false;

    bool operator==(const OrcEntry&) const = default;
};

/// Nothing if the dialect's ORC cannot describe the frame.
std::optional<OrcEntry> to_orc(const Frame& frame, const Dialect& dialect);
/// Returns false for a base from which the CFA cannot be counted.
bool set_base(Frame& frame, OrcBase base);

void append_entry(std::vector<uint8_t>& out, const OrcEntry& entry, const Dialect& dialect);
/// Nothing if the bytes are no entry.
std::optional<OrcEntry> decode_entry(const uint8_t* bytes, const Dialect& dialect);

/// The words of objtool's dump: "call", "sp+8", "(bp-16)", "(und)".
std::string_view name_of(FrameType type);
std::string to_text(OrcBase base, int offset);

}  // namespace symtype::objtool
