#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "types/type.h"

namespace symtype {

class TypeGraph;

/// Where a chain of nodes leads, each the target of the one before.
struct ChainEnd {
    TypeId type = TypeId::Void;         ///< Void too if they form a loop.
    std::optional<uint64_t> count = 1;  ///< The product of the arrays' counts; nothing if that overflows.

    void multiply(std::optional<uint64_t> factor) {
        if (!factor || (count && __builtin_mul_overflow(*count, *factor, &*count))) count.reset();
    }
};

/// Remembers long chains, so that many references into one do not each walk it. Thread-safe.
///
/// It keeps a chain's last link and reads that link's target anew. So a graph may still grow, and have a
/// reference replaced by an equivalent one.
class ChainCache {
public:
    ChainCache() = default;
    /// A copy starts empty.
    ChainCache(const ChainCache& /*other*/) noexcept {}
    ChainCache& operator=(const ChainCache& other) noexcept {
        if (this != &other) tables_.clear();
        return *this;
    }
    ~ChainCache() = default;

    /// `first` must be of one of these kinds.
    ChainEnd follow(const TypeGraph& graph, TypeId first, KindSet links) const;

private:
    /// By id. Here the type is the last link.
    using Table = std::vector<std::optional<ChainEnd>>;

    mutable std::mutex mutex_;
    mutable std::vector<std::pair<KindSet, Table>> tables_;
};

}  // namespace symtype
