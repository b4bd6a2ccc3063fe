#include "types/compare/root_causes.h"

#include <algorithm>

#include "support/sorting.h"
#include "types/compare/affected.h"
#include "types/query/layout.h"

namespace symtype {
namespace {

/// Whether a change in a type that is held by value could account for it.
bool may_follow(const Change& change) {
    return change.kind == ChangeKind::Size || change.kind == ChangeKind::MemberSize ||
           change.kind == ChangeKind::MembersShifted;
}

/// Whether it could change the size or the alignment of its type.
bool may_disturb(const Change& change) {
    return change.kind == ChangeKind::MemberAdded ||
           (change.impact == Impact::Breaking && change.kind < ChangeKind::EnumeratorAdded);
}

class Blame {
public:
    Blame(Walk walk, Side& before, Side& after)
        : walk_(std::move(walk)), before_(before), after_(after), states_(walk_.graph.size()) {
        for (const auto& [node, changes] : walk_.changes) {
            states_[node].only_follows = !is_symbol(node) && std::ranges::all_of(changes, may_follow);
            states_[node].disturbs = std::ranges::any_of(changes, may_disturb);
        }
    }

    std::vector<Finding> run() && {
        std::vector<uint32_t> followers;
        for (auto& [node, changes] : walk_.changes) {
            if (states_[node].only_follows && cause_of(node) != node) {
                followers.push_back(node);
            } else {
                add_finding(node, std::move(changes));
            }
        }
        for (const uint32_t node : followers)
            findings_[finding_of_.at(states_[node].cause)].knock_on.push_back(title(node));
        const std::vector<uint32_t> counts =
            count_affected_symbols(walk_.graph, types_, static_cast<uint32_t>(findings_.size()));
        for (size_t at = 0; at < findings_.size(); ++at) {
            findings_[at].affected_symbols = counts[at];
            sort_unique(findings_[at].knock_on);
        }
        return std::move(findings_);
    }

private:
    struct State {
        uint32_t cause = 0;  ///< The type whose own change disturbs this one's layout, if any.
        bool visited = false;
        bool only_follows = false;
        bool disturbs = false;
    };

    [[nodiscard]] bool is_symbol(uint32_t node) const { return node < walk_.symbols.size(); }

    uint32_t cause_of(uint32_t root) {
        std::vector<std::pair<uint32_t, std::span<const LinkGraph::Link>>> stack;
        const auto enter = [&](uint32_t node) {
            State& state = states_[node];
            state.visited = true;
            const bool is_own_cause = state.disturbs && !state.only_follows;
            stack.emplace_back(node, walk_.graph.links_of(is_own_cause ? 0 : node));
        };
        if (!states_[root].visited) enter(root);
        while (!stack.empty()) {
            auto& [node, links] = stack.back();
            State& state = states_[node];
            if (state.cause != 0 || links.empty()) {
                if (state.cause == 0 && state.disturbs) state.cause = node;
                stack.pop_back();
            } else if (const LinkGraph::Link link = links.front();
                       link.bears_layout && !states_[link.to].visited) {
                enter(link.to);
            } else {
                if (link.bears_layout) state.cause = states_[link.to].cause;
                links = links.subspan(1);
            }
        }
        return states_[root].cause;
    }

    [[nodiscard]] Kind kind_of(uint32_t node) const {
        return is_symbol(node) ? walk_.symbols[node].kind
                               : before_.graph().type(walk_.graph.nodes[node].before).kind;
    }

    /// The old name, which is the one that users know. Empty for an anonymous type.
    [[nodiscard]] std::string_view own_name(uint32_t node) const {
        if (is_symbol(node)) return walk_.symbols[node].name;
        const std::string_view name = before_.graph().name_of(walk_.graph.nodes[node].before);
        return name.empty() ? after_.graph().name_of(walk_.graph.nodes[node].after) : name;
    }

    [[nodiscard]] std::string_view part_before(uint32_t node) const {
        return after_.graph().name(walk_.graph.links[walk_.trails[node].link].name);
    }

    /// An anonymous type goes by where it stands, or else by its first enumerator.
    [[nodiscard]] std::string name(uint32_t node) const {
        constexpr unsigned kMostLevels = 8;
        if (!own_name(node).empty()) return std::string(own_name(node));
        if (walk_.trails[node].holder == 0)
            return anonymous_enum_name(before_.graph(), walk_.graph.nodes[node].before);
        std::string place;
        for (unsigned level = 0;
             own_name(node).empty() && walk_.trails[node].holder != 0 && level < kMostLevels; ++level) {
            place = extend_path(part_before(node), place);
            node = walk_.trails[node].holder;
        }
        return "{...} of " + extend_path(own_name(node), place);
    }

    [[nodiscard]] std::string title(uint32_t node) const { return title_of(kind_of(node), name(node)); }

    void trace(uint32_t node, Finding& finding) const {
        constexpr size_t kMostSteps = 12;
        const auto step_before = [&](uint32_t reached) {
            const Walk::Trail& trail = walk_.trails[reached];
            const uint32_t parameter = walk_.graph.links[trail.link].parameter;
            return PathStep{title(trail.holder), std::string(part_before(reached)),
                            parameter == LinkGraph::Link::kResult ? PathStep::kResult : parameter};
        };
        for (; walk_.trails[node].holder != 0 && finding.path.size() < kMostSteps;
             node = walk_.trails[node].holder)
            finding.path.push_back(step_before(node));
        if (const Walk::Trail& trail = walk_.trails[node]; trail.holder != 0) {
            finding.path.push_back({title(trail.origin)});
            finding.omitted_steps = trail.depth - 1;
        }
        std::ranges::reverse(finding.path);
    }

    /// Equal for the copies of a type that deduplication had to keep apart, if they changed alike.
    uint64_t fingerprint(const Finding& finding) {
        uint64_t hash = hash_step(hash_text(finding.name), static_cast<uint64_t>(finding.kind), 0);
        const auto add = [&](Side& side, const Change::Part& part) {
            hash = hash_step(hash, hash_text(part.name), part.number);
            hash = hash_step(hash, side.outline(part.type), part.bit_size);
        };
        for (const Change& change : finding.changes) {
            hash = hash_step(hash, static_cast<uint64_t>(change.kind), change.run_length);
            hash = hash_step(hash, static_cast<uint64_t>(change.likeness), 0);
            add(before_, change.before);
            add(after_, change.after);
        }
        return hash;
    }

    void add_finding(uint32_t node, std::vector<Change> changes) {
        Finding finding{kind_of(node), name(node), walk_.graph.nodes[node].before,
                        walk_.graph.nodes[node].after, std::move(changes)};
        if (!is_symbol(node)) {
            const auto [first, is_new] =
                by_fingerprint_.try_emplace(fingerprint(finding), static_cast<uint32_t>(findings_.size()));
            types_.push_back({node, first->second});
            finding_of_.emplace(node, first->second);
            if (!is_new) return;
            trace(node, finding);
        }
        findings_.push_back(std::move(finding));
    }

    Walk walk_;
    Side& before_;
    Side& after_;
    std::vector<State> states_;
    std::vector<Finding> findings_;
    std::vector<GroupMember> types_;
    boost::unordered_flat_map<uint32_t, uint32_t> finding_of_;
    boost::unordered_flat_map<uint64_t, uint32_t> by_fingerprint_;
};

}  // namespace

std::string anonymous_enum_name(const TypeGraph& graph, TypeId id) {
    std::vector<Member> scratch;
    const Members members = graph.members(id, scratch);
    return members.empty() ? "{...}" : std::string("{").append(graph.name(members[0].name)).append(", ...}");
}

std::vector<Finding> find_root_causes(Walk walk, Side& before, Side& after) {
    if (walk.changes.empty()) return {};
    return Blame(std::move(walk), before, after).run();
}

}  // namespace symtype
