#include "btf/pair_graph.h"

namespace symtype::btf {

bool alike(Record own, Record other) {
    if (own.name() != other.name() || own.info() != other.info()) return false;
    const std::span<const uint32_t> own_words = own.words();
    const uint32_t* other_words = other.words().data();
    // All the words that differ must be ids, and neither of those void.
    size_t differences = 0;
    for (size_t i = 0; i < own_words.size(); ++i) differences += own_words[i] != other_words[i] ? 1U : 0U;
    own.for_each_id([&](const uint32_t& id) {
        const uint32_t other_id = other_words[&id - own_words.data()];
        differences -= ((id != other_id) & (id != 0) & (other_id != 0)) ? 1U : 0U;
    });
    return differences == 0;
}

PairGraph::PairGraph(const Draft& draft, const File& base, WorkLimit& limit)
    : draft_(draft), base_(base), limit_(limit), first_pair_(draft.end_id()) {
    pairs_.reserve(size_t{2} * draft.end_id());
    children_.reserve(draft.words().size() / 2);
    uses_.reserve(draft.words().size() / 2);
}

PairGraph::Index PairGraph::propose(uint32_t own, uint32_t other) {
    Index* index = &first_pair_[own];
    if (*index != 0 && pairs_[*index].other != other) index = &more_pairs_[uint64_t{own} << 32 | other];
    if (*index == 0) {
        constexpr uint64_t kStepsPerPair = 64;
        if (first_pair_[own] != 0) limit_.spend(kStepsPerPair + 2 * draft_.record(own).words().size());
        *index = end();
        pairs_.emplace_back() = {own, other};
    }
    return *index;
}

/// Whether the two records match but for their references. If so, pairs those.
bool PairGraph::explore(Index index) {
    const Record mine = own(index);
    const Record theirs = other(index);
    if (mine.name() != 0 && (mine.is_forward() || theirs.is_forward())) {
        return mine.name() == theirs.name() && mine.tag_kind() == theirs.tag_kind();
    }
    if (!alike(mine, theirs)) return false;
    const auto first_child = static_cast<uint32_t>(children_.size());
    mine.for_each_id([&](const uint32_t& id) {
        if (id == 0) return;
        const Index child = propose(id, theirs.tail()[&id - mine.tail()]);
        uses_.emplace_back() = {
            index, std::exchange(pairs_[child].first_use, static_cast<uint32_t>(children_.size()))};
        children_.push_back(child);
    });
    pairs_[index].first_child = first_child;
    pairs_[index].child_count = static_cast<uint32_t>(children_.size()) - first_child;
    return true;
}

void PairGraph::solve() {
    std::vector<Index> failures;
    const auto fail_pair = [&](Index index) {
        if (!std::exchange(pairs_[index].failed, true)) failures.push_back(index);
    };
    for (Index index = 1; index < end(); ++index) {
        if (!explore(index)) fail_pair(index);
    }
    while (!failures.empty()) {
        const Index index = failures.back();
        failures.pop_back();
        for (uint32_t use = pairs_[index].first_use; use != 0; use = uses_[use].next)
            fail_pair(uses_[use].user);
    }
}

}  // namespace symtype::btf
