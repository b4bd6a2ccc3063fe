#pragma once

#include <map>

#include "ctf/respeller.h"
#include "types/type_graph.h"

namespace symtype::ctf {

/// After `static int a[];`, gcc describes `a` without a count, though its initialiser gives it one. The size
/// of its symbol shows what that was.
class ArrayCounter {
public:
    explicit ArrayCounter(OwnedGraph& graph) : graph_(graph), respeller_(graph.store) {}

    /// `type` itself, unless it is an array without a count and `size` is that of a whole number of elements.
    [[nodiscard]] TypeId complete(TypeId type, uint64_t size);

private:
    OwnedGraph& graph_;
    Respeller respeller_;
    std::map<std::pair<TypeId, uint64_t>, TypeId> completed_;  ///< So that equal types keep one id.
};

}  // namespace symtype::ctf
