#include "btf/base_match.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <map>

#include "btf/completions.h"
#include "btf/lookalikes.h"

namespace symtype::btf {
namespace {

/// Cycles pass through these, and so they are compared as graphs.
bool is_graph_root(Record record) { return record.name() != 0 && is_composite_or_typedef(record); }

class Matcher {
public:
    Matcher(Draft draft, const File& base, const BaseStrings& strings)
        : draft_(std::move(draft)),
          base_(base),
          limit_(base.origin().describe(), "it and the input have so many types of one name or shape",
                 draft_.words().size()),
          index_(base, limit_) {
        result_.base_ids.resize(draft_.end_id());
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            draft_.record(id).for_each_name([&](uint32_t& name) { name = strings.offset_of(name); });
        }
    }

    BaseMatch run() && {
        const std::set<uint32_t> completers = match_graphs();
        match_forwards();
        for (const uint32_t id : completers) result_.base_ids[id] = 0;
        match_exactly();
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            const Record record = own(id);
            if (result_.base_ids[id] == 0 && is_named_tag(record) && !record.is_forward() &&
                !definitions_for(record).empty() && !completers.contains(id)) {
                result_.rivals.push_back(id);
            }
        }
        return std::move(result_);
    }

private:
    using Ids = boost::container::small_vector<uint32_t, 2>;

    [[nodiscard]] Record own(uint32_t id) const { return draft_.record(id); }

    /// The first two.
    [[nodiscard]] Ids definitions_for(Record tag) const {
        Ids definitions;
        index_.search(tag, [&](uint32_t id) {
            const Record other = base_.record(id);
            if (other.name() == tag.name() && !other.is_forward() && other.tag_kind() == tag.tag_kind())
                definitions.push_back(id);
            return definitions.size() == 2;
        });
        return definitions;
    }

    /// Returns the types that match, and yet are to stay.
    std::set<uint32_t> match_graphs() {
        PairGraph pairs(draft_, base_, limit_);
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            const Record record = own(id);
            if (!is_graph_root(record)) continue;
            for (const uint32_t other : index_.candidates_for(draft_, id)) {
                if (alike(record, base_.record(other))) pairs.propose(id, other);
            }
        }
        pairs.solve();
        std::vector<PairGraph::Index> matches(draft_.end_id());
        for (PairGraph::Index index = 1; index < pairs.end(); ++index) {
            const PairGraph::Pair& pair = pairs[index];
            if (!pair.failed && pairs.own(index).is_forward() && !pairs.other(index).is_forward()) {
                forwards_seen_as_.try_emplace(pair.own, pair.other);
            }
            if (pair.failed || !is_composite_or_typedef(pairs.own(index)) || pairs.other(index).is_forward())
                continue;
            if (matches[pair.own] != 0 && pairs[matches[pair.own]].other < pair.other) continue;
            matches[pair.own] = index;
            result_.base_ids[pair.own] = pair.other;
        }
        return find_completers(pairs, matches);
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
        std::erase_if(forwards_seen_as_,
                      [&](const auto& entry) { return result_.base_ids[entry.first] != 0; });
        if (!forwards_seen_as_.empty()) match_leftover_forwards();
    }

    /// An ambiguous forward that only the base's types held is needed no more: they know what it means.
    void match_leftover_forwards() {
        std::vector<bool> needed(draft_.end_id());
        std::vector<uint32_t> pending;
        const auto need = [&](uint32_t id) {
            if (id != 0 && result_.base_ids[id] == 0 && !needed[id]) pending.push_back(id);
            needed[id] = true;
        };
        for (uint32_t id = 1; id < draft_.end_id(); ++id) {
            if ((own(id).name() != 0 || own(id).is_composite()) && !own(id).is_forward() &&
                own(id).kind() != RecordKind::TypeTag)
                need(id);
        }
        while (!pending.empty()) {
            const Record record = own(pending.back());
            pending.pop_back();
            record.for_each_id(need);
        }
        for (const auto& [forward, definition] : forwards_seen_as_) {
            if (!needed[forward]) result_.base_ids[forward] = definition;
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
            index_.search(Record(words.data()), [&](uint32_t other) {
                if (std::ranges::equal(base_.record(other).words(), words)) result_.base_ids[id] = other;
                return result_.base_ids[id] != 0;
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
    WorkLimit limit_;
    LookalikeIndex index_;
    std::map<uint32_t, uint32_t> forwards_seen_as_;  ///< The base's definition that each was paired with.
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
