#pragma once

#include <algorithm>

#include "ctf/format.h"
#include "types/type.h"

namespace symtype::ctf {

/// By RecordKind. A forward is of the kind that it stands for, and a slice is a narrow integer.
inline constexpr std::array kGraphKinds = {
    Kind::Unknown,   Kind::Integer,  Kind::Float, Kind::Pointer,  Kind::Array,
    Kind::Prototype, Kind::Struct,   Kind::Union, Kind::Enum,     Kind::Struct,
    Kind::Typedef,   Kind::Volatile, Kind::Const, Kind::Restrict, Kind::Integer,
};

constexpr Kind graph_kind(RecordKind kind) { return kGraphKinds[static_cast<size_t>(kind)]; }

constexpr RecordKind record_kind(Kind kind) {
    const auto* found = std::ranges::find(kGraphKinds, kind);
    return found == kGraphKinds.end() ? RecordKind::Unknown
                                      : static_cast<RecordKind>(found - kGraphKinds.begin());
}

}  // namespace symtype::ctf
