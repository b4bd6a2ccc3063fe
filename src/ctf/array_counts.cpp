#include "ctf/array_counts.h"

namespace symtype::ctf {

TypeId ArrayCounter::complete(TypeId type, uint64_t size) {
    const Type array = graph_.type(graph_.unqualified(type));
    if (array.kind != Kind::Array || array.size != 0 || size == 0) return type;
    const uint64_t element = graph_.size_of(array.target).value_or(0);
    if (element == 0 || size % element != 0 || size / element > UINT32_MAX) return type;

    const auto [entry, is_new] = completed_.try_emplace({type, size});
    if (!is_new) return entry->second;
    // A typedef of the array means the one without a count, so it is dropped.
    const auto is_qualifier = [](const Type& node) { return node.is_modifier() && !node.named(); };
    const auto counted = [&](TypeId /*uncounted*/) {
        return graph_.store.add({.kind = Kind::Array, .target = array.target, .size = size / element});
    };
    respeller_.forget();
    return entry->second = respeller_.respell(type, is_qualifier, counted);
}

}  // namespace symtype::ctf
