#pragma once

#include "btf/format.h"
#include "types/type.h"

namespace symtype::btf {

/// The graph's kind for each of BTF's, by RecordKind. A FWD may also be a union.
inline constexpr std::array<Kind, kKindCount> kGraphKinds = {
    Kind::Void,        Kind::Integer,  Kind::Pointer,  Kind::Array,     Kind::Struct,
    Kind::Union,       Kind::Enum,     Kind::Struct,   Kind::Typedef,   Kind::Volatile,
    Kind::Const,       Kind::Restrict, Kind::Function, Kind::Prototype, Kind::Variable,
    Kind::DataSection, Kind::Float,    Kind::DeclTag,  Kind::TypeTag,   Kind::Enum,
};

inline Kind graph_kind(Record record) {
    return record.known() ? kGraphKinds[static_cast<size_t>(record.tag_kind())] : Kind::Unknown;
}

/// The first of BTF's kinds that stands for this one; RecordKind::Void if there is none.
inline RecordKind record_kind(Kind kind) {
    static constexpr auto kByGraphKind = [] {
        std::array<RecordKind, static_cast<size_t>(Kind::Unknown) + 1> kinds{};
        for (uint8_t i = kKindCount; i-- > 0;) kinds[static_cast<size_t>(kGraphKinds[i])] = RecordKind{i};
        return kinds;
    }();
    return kByGraphKind[static_cast<size_t>(kind)];
}

}  // namespace symtype::btf
