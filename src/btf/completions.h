#pragma once

#include <set>

#include "btf/pair_graph.h"

namespace symtype::btf {

inline bool is_composite_or_typedef(Record record) {
    return record.is_composite() || record.kind() == RecordKind::Typedef;
}

/// The draft's types that match the base's, but that stay in the split BTF because they know more.
///
/// A module may define a struct that the kernel only declares. The kernel's types that point to it then match
/// the module's, except in that. As pahole does, the first type in the source's order that reaches such a
/// struct stays, and the later ones give way to the kernel's. Unlike pahole, a first type gives way too if
/// its copy would say nothing new: the verifier takes two copies of a struct for two types.
///
/// `matches` has, by the draft's id, the pair of each struct, union and typedef that matches.
std::set<uint32_t> find_completers(const PairGraph& pairs, std::span<const PairGraph::Index> matches);

}  // namespace symtype::btf
