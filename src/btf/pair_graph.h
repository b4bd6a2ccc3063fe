#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "btf/draft.h"
#include "support/work_limit.h"

namespace symtype::btf {

inline bool is_named_tag(Record record) {
    return record.name() != 0 &&
           (record.is_composite() || record.is_enum() || record.kind() == RecordKind::Fwd);
}

/// Whether two records are equal in all but the types that they refer to.
bool alike(Record own, Record other);

/// Compares a draft's types with a base's as graphs, where a forward on either side matches any definition of
/// its name. The draft's names must be the base's string offsets.
///
/// It finds the greatest set of pairs that are alike and have only such pairs as children: it explores all
/// pairs first, and then lets each failure spread to the pairs that rely on it.
class PairGraph {
public:
    using Index = uint32_t;  ///< Of a pair. Zero is none.

    struct Pair {
        uint32_t own = 0;
        uint32_t other = 0;
        bool failed = false;
        uint32_t first_use = 0;
        uint32_t first_child = 0;
        uint32_t child_count = 0;
    };

    /// Each further pair that a type is in counts towards the limit.
    PairGraph(const Draft& draft, const File& base, WorkLimit& limit);

    /// Asks for a pair to be compared.
    Index propose(uint32_t own, uint32_t other);
    void solve();

    [[nodiscard]] Index end() const { return static_cast<Index>(pairs_.size()); }
    const Pair& operator[](Index index) const { return pairs_[index]; }
    [[nodiscard]] Record own(Index index) const { return draft_.record(pairs_[index].own); }
    [[nodiscard]] Record other(Index index) const { return base_.record(pairs_[index].other); }
    [[nodiscard]] std::span<const Index> children(Index index) const {
        return std::span(children_).subspan(pairs_[index].first_child, pairs_[index].child_count);
    }

private:
    /// One reference to a pair. It has the same index as the child in children_.
    struct Use {
        Index user;
        uint32_t next;
    };

    bool explore(Index index);

    const Draft& draft_;
    const File& base_;
    WorkLimit& limit_;
    std::vector<Pair> pairs_{1};
    std::vector<Index> children_{0};
    std::vector<Use> uses_{{0, 0}};
    /// Nearly every type is in one pair only.
    std::vector<Index> first_pair_;
    boost::unordered_flat_map<uint64_t, Index> more_pairs_;
};

}  // namespace symtype::btf
