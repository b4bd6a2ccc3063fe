#pragma once

#include <functional>
#include <map>

#include "btf/file.h"
#include "symbols/policy.h"

namespace symtype::kernel {

/// The flags of a kfunc that leave a mark in BTF.
enum KfuncFlag : uint32_t {
    FastCall = 1U << 12,
    ArenaResult = 1U << 13,
    ArenaFirstArgument = 1U << 14,
    ArenaSecondArgument = 1U << 15,
};

/// The kernel functions that BPF programs may call, with their KfuncFlag bits, from the sets in .BTF_ids.
///
/// Once resolve_btfids has run, each set is sorted by type id while its symbols have stayed where they were.
/// Only the file's own BTF then tells whose flags are whose: `embedded_btf` is called if that is needed.
std::map<std::string_view, uint32_t> find_kfuncs(
    const ObjectFiles& files, const std::function<std::shared_ptr<const btf::File>()>& embedded_btf);

/// A copy of a kfunc's prototype in which the pointers that the flags name point into the arena's address
/// space. `place` names the function in errors.
TypeId with_arena_pointers(OwnedGraph& graph, TypeId prototype, uint32_t flags, std::string_view place);

}  // namespace symtype::kernel
