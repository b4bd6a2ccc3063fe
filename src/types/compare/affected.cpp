// A search from each of a kernel's thousands of changed types would cross most of the graph each time.
// Instead each cycle is folded into one class, and so is all that leads only to one class. What remains is
// small and has an order, in which one pass carries the marks of 64 groups at once.

#include "types/compare/affected.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/sorting.h"

namespace symtype {
namespace {

/// Sets of nodes that lead to the same marked nodes. Successors come first, and class 0 leads to none.
class Classes {
public:
    Classes(const LinkGraph& graph, const std::vector<bool>& is_marked)
        : graph_(graph), is_marked_(is_marked), class_of_(graph.size(), kOpen), order_(graph.size()) {
        for (uint32_t node = 1; node < graph.size(); ++node) {
            if (order_[node] == 0) search_from(node);
        }
    }

    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(symbols_.size()); }
    [[nodiscard]] uint32_t of(uint32_t node) const { return class_of_[node]; }
    [[nodiscard]] uint32_t symbols_in(uint32_t id) const { return symbols_[id]; }
    [[nodiscard]] std::span<const uint32_t> successors_of(uint32_t id) const {
        return {successors_.data() + starts_[id], starts_[id + 1] - starts_[id]};
    }

private:
    static constexpr uint32_t kOpen = UINT32_MAX;

    struct Visit {
        uint32_t node;
        uint32_t lowest;
        std::span<const LinkGraph::Link> links;
    };

    /// Tarjan's algorithm for strongly connected components.
    void search_from(uint32_t root) {
        const auto enter = [&](uint32_t node) {
            order_[node] = ++visited_;
            open_.push_back(node);
            visits_.push_back({node, visited_, graph_.links_of(node)});
        };
        for (enter(root); !visits_.empty();) {
            Visit& visit = visits_.back();
            if (!visit.links.empty()) {
                const uint32_t next = visit.links.front().to;
                visit.links = visit.links.subspan(1);
                if (order_[next] == 0) {
                    enter(next);
                } else if (class_of_[next] == kOpen) {
                    visit.lowest = std::min(visit.lowest, order_[next]);
                }
                continue;
            }
            const Visit done = visit;
            visits_.pop_back();
            if (done.lowest == order_[done.node]) {
                close_component(done.node);
            } else {
                visits_.back().lowest = std::min(visits_.back().lowest, done.lowest);
            }
        }
    }

    void close_component(uint32_t root) {
        size_t first = open_.size() - 1;
        while (open_[first] != root) --first;
        const std::span component = std::span(open_).subspan(first);
        bool marked = false;
        uint32_t symbols = 0;
        for (const uint32_t node : component) {
            marked |= is_marked_[node];
            symbols += graph_.nodes[node].role == LinkGraph::Role::Symbol ? 1U : 0U;
            for (const LinkGraph::Link& link : graph_.links_of(node)) {
                const uint32_t next = class_of_[link.to];
                if (next != kOpen && next != 0 && std::exchange(listed_by_[next], root) != root)
                    successors_.push_back(next);
            }
        }
        uint32_t id = size();
        if (const size_t count = successors_.size() - starts_.back(); !marked && count <= 1) {
            id = count == 0 ? 0 : successors_.back();
            successors_.resize(starts_.back());
        } else {
            starts_.push_back(static_cast<uint32_t>(successors_.size()));
            symbols_.push_back(0);
            listed_by_.push_back(0);
        }
        symbols_[id] += symbols;
        for (const uint32_t node : component) class_of_[node] = id;
        open_.resize(first);
    }

    const LinkGraph& graph_;
    const std::vector<bool>& is_marked_;
    std::vector<uint32_t> class_of_;
    std::vector<uint32_t> order_;
    uint32_t visited_ = 0;
    std::vector<uint32_t> open_;
    std::vector<Visit> visits_;

    std::vector<uint32_t> symbols_{0};
    std::vector<uint32_t> listed_by_{0};
    std::vector<uint32_t> starts_{0, 0};
    std::vector<uint32_t> successors_;
};

/// Sums weights by the bits of their masks, a byte at a time.
class BitTally {
public:
    void add(uint64_t mask, uint32_t weight) {
        for (size_t byte = 0; byte < sums_.size(); ++byte) sums_[byte][mask >> byte * 8 & 0xff] += weight;
    }
    [[nodiscard]] uint32_t sum_for(uint32_t bit) const {
        uint32_t sum = 0;
        for (uint32_t value = 0; value < 256; ++value) sum += (value >> bit % 8 & 1) * sums_[bit / 8][value];
        return sum;
    }

private:
    std::array<std::array<uint32_t, 256>, 8> sums_{};
};

}  // namespace

std::vector<uint32_t> count_affected_symbols(const LinkGraph& graph, std::span<const GroupMember> members,
                                             uint32_t group_count) {
    constexpr uint32_t kBatch = 64;
    if (members.empty()) return std::vector<uint32_t>(group_count);
    std::vector<bool> is_marked(graph.size());
    for (const GroupMember member : members) is_marked[member.node] = true;
    const Classes classes(graph, is_marked);

    // Groups in the same classes have the same count, and half of a kernel's are in one cycle.
    std::vector<std::vector<uint32_t>> classes_of_group(group_count);
    for (const GroupMember member : members)
        classes_of_group[member.group].push_back(classes.of(member.node));
    std::vector<std::vector<uint32_t>> distinct = classes_of_group;
    sort_unique(distinct);

    std::vector<uint32_t> sums;
    std::vector<uint64_t> masks(classes.size());
    for (size_t first = 0; first < distinct.size(); first += kBatch) {
        const auto count = static_cast<uint32_t>(std::min<size_t>(kBatch, distinct.size() - first));
        std::ranges::fill(masks, 0);
        uint32_t lowest = classes.size();
        for (uint32_t bit = 0; bit < count; ++bit) {
            for (const uint32_t id : distinct[first + bit]) {
                masks[id] |= uint64_t{1} << bit;
                lowest = std::min(lowest, id);
            }
        }
        BitTally tally;
        for (uint32_t id = lowest; id < classes.size(); ++id) {
            uint64_t mask = masks[id];
            for (const uint32_t next : classes.successors_of(id)) mask |= masks[next];
            masks[id] = mask;
            if (mask != 0 && classes.symbols_in(id) != 0) tally.add(mask, classes.symbols_in(id));
        }
        for (uint32_t bit = 0; bit < count; ++bit) sums.push_back(tally.sum_for(bit));
    }
    std::vector<uint32_t> counts;
    counts.reserve(group_count);
    for (const std::vector<uint32_t>& own : classes_of_group)
        counts.push_back(
            sums[static_cast<size_t>(std::ranges::lower_bound(distinct, own) - distinct.begin())]);
    return counts;
}

}  // namespace symtype
