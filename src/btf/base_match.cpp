#include "btf/base_match.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "support/bloom_filter.h"
#include "support/hash.h"

namespace symtype::btf {
namespace {

/// Cycles pass only through these, and so they are compared as graphs.
bool is_graph_root(Record record) { return record.is_composite() || record.kind() == RecordKind::Typedef; }
bool is_named_tag(Record record) {
    return record.name() != 0 &&
           (record.is_composite() || record.is_enum() || record.kind() == RecordKind::Fwd);
}

/// What two records that may match have in common, at a glance. A forward has the key of its definitions.
uint64_t key_of(Record record) {
    if (record.name() != 0) return record.name();
    return uint64_t{record.info()} << 32 | (record.vlen() != 0 ? record.tail()[0] : 0);
}

uint64_t hash_of(std::span<const uint32_t> words) { return XXH3_64bits(words.data(), words.size_bytes()); }

/// Finds the greatest set of pairs, a draft's type and a base's, that are alike and have only such pairs as
/// children. It explores all pairs first, and then lets each failure spread to the pairs that rely on it.
class PairSolver {
public:
    PairSolver(const Draft& draft, const File& base)
        : draft_(draft), base_(base), first_pair_(draft.end_id()) {}

    struct Pair {
        uint32_t own;
        uint32_t other;
        uint32_t first_user = 0;
        bool failed = false;
    };

    void propose(uint32_t own, uint32_t other) { pair_for(own, other); }

    std::span<const Pair> solve() {
        for (uint32_t index = 1; index < pairs_.size(); ++index) {
            if (!explore(index)) fail_pair(index);
        }
        while (!failures_.empty()) {
            const uint32_t index = failures_.back();
            failures_.pop_back();
            for (uint32_t use = pairs_[index].first_user; use != 0; use = uses_[use].next)
                fail_pair(uses_[use].user);
        }
        return std::span(pairs_).subspan(1);
    }

private:
    struct Use {
        uint32_t user;
        uint32_t next;
    };

    uint32_t pair_for(uint32_t own, uint32_t other) {
        const auto added = static_cast<uint32_t>(pairs_.size());
        uint32_t* index = &first_pair_[own];
        if (*index != 0 && pairs_[*index].other != other) index = &more_pairs_[uint64_t{own} << 32 | other];
        if (*index == 0) {
            *index = added;
            pairs_.push_back({own, other});
        }
        return *index;
    }

    void fail_pair(uint32_t index) {
        if (!std::exchange(pairs_[index].failed, true)) failures_.push_back(index);
    }

    /// Whether the two records are alike in all but their references. If so, pairs those.
    bool explore(uint32_t index) {
        const Record own = draft_.record(pairs_[index].own);
        const Record other = base_.record(pairs_[index].other);
        if (own.name() != other.name()) return false;
        if (own.name() != 0 && (own.is_forward() || other.is_forward()))
            return own.tag_kind() == other.tag_kind();
        if (own.info() != other.info()) return false;

        const std::span<const uint32_t> own_words = own.words();
        const uint32_t* other_words = other.words().data();
        size_t compared = 0;
        bool alike = true;
        const auto compare_up_to = [&](size_t end) {
            for (; compared < end; ++compared) alike &= own_words[compared] == other_words[compared];
        };
        own.for_each_id([&](const uint32_t& id) {
            compare_up_to(static_cast<size_t>(&id - own_words.data()));
            alike &= (id == 0) == (other_words[compared++] == 0);
        });
        compare_up_to(own_words.size());
        if (!alike) return false;
        own.for_each_id([&](const uint32_t& id) {
            if (id == 0) return;
            const uint32_t child = pair_for(id, other_words[&id - own_words.data()]);
            uses_.push_back({index, pairs_[child].first_user});
            pairs_[child].first_user = static_cast<uint32_t>(uses_.size() - 1);
        });
        return true;
    }

    const Draft& draft_;
    const File& base_;
    std::vector<Pair> pairs_{{0, 0}};
    std::vector<Use> uses_{{0, 0}};
    std::vector<uint32_t> failures_;
    /// Nearly every type is in one pair only.
    std::vector<uint32_t> first_pair_;
    boost::unordered_flat_map<uint64_t, uint32_t> more_pairs_;
};

class Matcher {
public:
    Matcher(Draft draft, const File& base, const BaseStrings& strings)
        : draft_(std::move(draft)), base_(base) {
        result_.base_ids.resize(draft_.end_id());
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            draft_.record(id).for_each_name([&](uint32_t& name) { name = strings.offset_of(name); });
        }
    }

    BaseMatch run() && {
        find_candidates();
        match_graphs();
        match_forwards();
        match_exactly();
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            const Record record = own(id);
            if (result_.base_ids[id] == 0 && is_named_tag(record) && !record.is_forward() &&
                !definitions_for(record).empty()) {
                result_.rivals.push_back(id);
            }
        }
        return std::move(result_);
    }

private:
    using Ids = boost::container::small_vector<uint32_t, 2>;

    [[nodiscard]] Record own(uint32_t id) const { return draft_.record(id); }

    void find_candidates() {
        BloomFilter wanted(draft_.end_id());
        for (uint32_t id = 1; id < draft_.end_id(); ++id) wanted.add(key_of(own(id)));
        base_.for_each_record([&](uint32_t id, Record record) {
            if (!wanted.may_have(key_of(record)) || !record.known()) return;
            if (is_graph_root(record) || is_named_tag(record)) by_key_[key_of(record)].push_back(id);
            if (!is_graph_root(record)) exact_candidates_.push_back(id);
        });
    }

    [[nodiscard]] std::span<const uint32_t> candidates_for(Record record) const {
        const auto found = by_key_.find(key_of(record));
        if (found == by_key_.end()) return {};
        return {found->second.data(), found->second.size()};
    }

    [[nodiscard]] Ids definitions_for(Record tag) const {
        Ids definitions;
        for (const uint32_t id : candidates_for(tag)) {
            const Record other = base_.record(id);
            if (!other.is_forward() && other.tag_kind() == tag.tag_kind()) definitions.push_back(id);
        }
        return definitions;
    }

    void match_graphs() {
        PairSolver solver(draft_, base_);
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            const Record record = own(id);
            if (!is_graph_root(record)) continue;
            for (const uint32_t other : candidates_for(record)) {
                const Record candidate = base_.record(other);
                if (candidate.info() != record.info()) continue;
                if (record.is_composite() && candidate.size() != record.size()) continue;
                solver.propose(id, other);
            }
        }
        for (const PairSolver::Pair& pair : solver.solve()) {
            if (pair.failed || !is_graph_root(own(pair.own)) || base_.record(pair.other).is_forward())
                continue;
            uint32_t& match = result_.base_ids[pair.own];
            if (match == 0 || pair.other < match) match = pair.other;
        }
    }

    /// A forward means the base's definition if that is the only one anywhere.
    void match_forwards() {
        boost::unordered_flat_map<uint64_t, unsigned> own_definitions;
        const auto tag_of = [](Record record) {
            return uint64_t{record.name()} << 8 | static_cast<uint8_t>(record.tag_kind());
        };
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            if (is_named_tag(own(id)) && !own(id).is_forward() && result_.base_ids[id] == 0)
                ++own_definitions[tag_of(own(id))];
        }
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            const Record record = own(id);
            if (!is_named_tag(record) || !record.is_forward() || own_definitions.contains(tag_of(record)))
                continue;
            const Ids definitions = definitions_for(record);
            if (definitions.size() == 1) result_.base_ids[id] = definitions[0];
        }
    }

    void match_exactly() {
        IdIndex index(exact_candidates_.size());
        for (const uint32_t id : exact_candidates_) {
            const std::span<const uint32_t> words = base_.record(id).words();
            index.intern(
                hash_of(words),
                [&](uint32_t other) { return std::ranges::equal(base_.record(other).words(), words); },
                [&] { return id; });
        }
        std::vector<uint32_t> words;
        const auto match = [&](uint32_t id) {
            words.assign(own(id).words().begin(), own(id).words().end());
            bool possible = true;
            MutableRecord(words.data()).for_each_id([&](uint32_t& child) {
                possible &= child == 0 || result_.base_ids[child] != 0;
                child = result_.base_ids[child];
            });
            if (!possible) return;
            result_.base_ids[id] = index.find(hash_of(words), [&](uint32_t other) {
                return std::ranges::equal(base_.record(other).words(), words);
            });
        };

        // Children first.
        enum class State : uint8_t { New, Open, Done };
        std::vector<State> states(draft_.end_id(), State::New);
        std::vector<uint32_t> stack;
        const auto push = [&](uint32_t id) {
            if (id != 0 && states[id] == State::New && result_.base_ids[id] == 0 && !is_graph_root(own(id)) &&
                own(id).kind() != RecordKind::Var && own(id).kind() != RecordKind::Datasec) {
                stack.push_back(id);
            }
        };
        for (uint32_t root = 1; root < draft_.end_id(); ++root) {
            for (push(root); !stack.empty();) {
                const uint32_t id = stack.back();
                if (states[id] == State::New) {
                    states[id] = State::Open;
                    own(id).for_each_id(push);
                } else {
                    if (std::exchange(states[id], State::Done) == State::Open) match(id);
                    stack.pop_back();
                }
            }
        }
    }

    Draft draft_;  ///< A copy, whose names are the base's string offsets.
    const File& base_;
    boost::unordered_flat_map<uint64_t, Ids> by_key_;
    std::vector<uint32_t> exact_candidates_;
    BaseMatch result_;
};

}  // namespace

BaseMatch match_base(const Draft& draft, const File& base, const BaseStrings& strings) {
    return Matcher(draft, base, strings).run();
}

Draft subtract_base(const Draft& draft, const File& base, const BaseMatch& match) {
    std::vector<uint32_t> ids = match.base_ids;
    uint32_t next = base.end_id();
    for (uint32_t id = 1; id < ids.size(); ++id) {
        if (ids[id] == 0) ids[id] = next++;
    }
    Draft split(base.end_id());
    for (uint32_t id = 1; id < ids.size(); ++id) {
        if (match.base_ids[id] == 0)
            split.add(draft.record(id).words()).for_each_id([&](uint32_t& child) { child = ids[child]; });
    }
    return split;
}

}  // namespace symtype::btf
