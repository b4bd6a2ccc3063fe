#pragma once

#include <atomic>

#include "types/dedup/unit.h"
#include "types/type_graph.h"

namespace symtype::ctf {

/// A mention of a struct, union or enum by its tag alone. Unlike a forward, the deduplicator never binds it,
/// so types that differ only behind pointers merge. Placement binds it afterwards.
struct TagMention {
    static Type of(const Type& tagged) {
        return {.kind = Kind::Unknown, .name = tagged.name, .detail = static_cast<uint32_t>(tagged.kind)};
    }
    static bool is(const Type& type) { return type.kind == Kind::Unknown && type.detail != 0; }
    static Kind kind_of(const Type& mention) { return Kind{static_cast<uint8_t>(mention.detail)}; }
};

/// Brings types down to what CTF can hold, and keeps account of what that loses.
class Simplifier {
public:
    /// Before deduplication: drops what CTF cannot tell apart, and leaves only tags behind pointers.
    /// Thread-safe.
    void prepare(Unit& unit);
    /// After it: drops the values that do not fit. Returns a sentence for each loss, those of prepare() too.
    std::vector<std::string> finish(OwnedGraph& graph) const;

private:
    std::atomic<uint32_t> losses_ = 0;
};

}  // namespace symtype::ctf
