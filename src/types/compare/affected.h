#pragma once

#include "types/compare/links.h"

namespace symtype {

/// A node, and the group of nodes that it counts for.
struct GroupMember {
    uint32_t node = 0;
    uint32_t group = 0;
};

/// For each group, how many symbols lead to any of its nodes.
std::vector<uint32_t> count_affected_symbols(const LinkGraph& graph, std::span<const GroupMember> members,
                                             uint32_t group_count);

}  // namespace symtype
