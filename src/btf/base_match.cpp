#include "btf/base_match.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

namespace symtype::btf {
namespace {

/// Cycles pass through these, and so they are compared as graphs.
bool is_graph_root(Record record) {
    return record.name() != 0 && (record.is_composite() || record.kind() == RecordKind::Typedef);
}
bool is_named_tag(Record record) {
    return record.name() != 0 &&
           (record.is_composite() || record.is_enum() || record.kind() == RecordKind::Fwd);
}

/// Whether two records are equal in all but the types that they refer to.
bool alike(Record own, Record other) {
    if (own.name() != other.name() || own.info() != other.info()) return false;
    const std::span<const uint32_t> own_words = own.words();
    const uint32_t* other_words = other.words().data();
    // All the words that differ must be ids, and neither of those void.
    size_t differences = 0;
    for (size_t i = 0; i < own_words.size(); ++i) differences += own_words[i] != other_words[i] ? 1U : 0U;
    own.for_each_id([&](const uint32_t& id) {
        const uint32_t other_id = other_words[&id - own_words.data()];
        differences -= (id != other_id) & (id != 0) & (other_id != 0) ? 1U : 0U;
    });
    return differences == 0;
}

/// Finds the base's records that have a given fingerprint.
class LookalikeIndex {
public:
    explicit LookalikeIndex(const File& base) {
        for (const File* file : base.chain()) {
            Layer& layer = layers_.emplace_back(Layer{file, std::vector<uint32_t>(size_t{1} << kBits), {}});
            const std::span<const uint32_t> prints = file->fingerprints();
            layer.later.resize(prints.size());
            for (auto i = static_cast<uint32_t>(prints.size()); i > 0; --i) {
                layer.later[i - 1] = std::exchange(layer.first[prints[i - 1] >> (32 - kBits)], i);
            }
        }
    }

    /// Calls `visit(id)` for each that may match, from the lowest id up.
    void for_each_like(Record record, auto visit) const {
        const uint32_t print = fingerprint(record.words());
        for (const Layer& layer : layers_) {
            for (uint32_t i = layer.first[print >> (32 - kBits)]; i != 0; i = layer.later[i - 1]) {
                if (layer.file->fingerprints()[i - 1] == print) visit(layer.file->first_id() + i - 1);
            }
        }
    }

private:
    static constexpr unsigned kBits = 16;

    /// Chains of one file's records, counted from 1.
    struct Layer {
        const File* file;
        std::vector<uint32_t> first;
        std::vector<uint32_t> later;
    };
    std::vector<Layer> layers_;
};

/// Finds the greatest set of pairs, a draft's type and a base's, that are alike and have only such pairs as
/// children. It explores all pairs first, and then lets each failure spread to the pairs that rely on it.
class PairSolver {
public:
    PairSolver(const Draft& draft, const File& base)
        : draft_(draft), base_(base), first_pair_(draft.end_id()) {
        pairs_.reserve(size_t{2} * draft.end_id());
        uses_.reserve(draft.words().size() / 2);
    }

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
        if (own.name() != 0 && (own.is_forward() || other.is_forward())) {
            return own.name() == other.name() && own.tag_kind() == other.tag_kind();
        }
        if (!alike(own, other)) return false;
        const uint32_t* own_words = own.words().data();
        const uint32_t* other_words = other.words().data();
        own.for_each_id([&](const uint32_t& id) {
            if (id == 0) return;
            const uint32_t child = pair_for(id, other_words[&id - own_words]);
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
        : draft_(std::move(draft)), base_(base), index_(base) {
        result_.base_ids.resize(draft_.end_id());
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            draft_.record(id).for_each_name([&](uint32_t& name) { name = strings.offset_of(name); });
        }
    }

    BaseMatch run() && {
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

    [[nodiscard]] Ids definitions_for(Record tag) const {
        Ids definitions;
        index_.for_each_like(tag, [&](uint32_t id) {
            const Record other = base_.record(id);
            if (other.name() == tag.name() && !other.is_forward() && other.tag_kind() == tag.tag_kind())
                definitions.push_back(id);
        });
        return definitions;
    }

    void match_graphs() {
        PairSolver solver(draft_, base_);
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            const Record record = own(id);
            if (!is_graph_root(record)) continue;
            index_.for_each_like(record, [&](uint32_t other) {
                if (alike(record, base_.record(other))) solver.propose(id, other);
            });
        }
        for (const PairSolver::Pair& pair : solver.solve()) {
            if (pair.failed || base_.record(pair.other).is_forward()) continue;
            if (!own(pair.own).is_composite() && own(pair.own).kind() != RecordKind::Typedef) continue;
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
        std::vector<uint32_t> words;
        const auto match = [&](uint32_t id) {
            words.assign(own(id).words().begin(), own(id).words().end());
            bool possible = true;
            MutableRecord(words.data()).for_each_id([&](uint32_t& child) {
                possible &= child == 0 || result_.base_ids[child] != 0;
                child = result_.base_ids[child];
            });
            if (!possible) return;
            index_.for_each_like(Record(words.data()), [&](uint32_t other) {
                if (result_.base_ids[id] == 0 && std::ranges::equal(base_.record(other).words(), words))
                    result_.base_ids[id] = other;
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
    LookalikeIndex index_;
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
