#include "btf/completions.h"

namespace symtype::btf {
namespace {

using Index = PairGraph::Index;

class CompleterFinder {
public:
    CompleterFinder(const PairGraph& pairs, std::span<const Index> matches)
        : pairs_(pairs), matches_(matches), listed_(pairs.end()), reached_(pairs.end()) {}

    [[nodiscard]] bool completes(Index index) const {
        return !pairs_[index].failed && pairs_[index].child_count == 0 && pairs_.own(index).is_composite() &&
               pairs_.other(index).is_forward();
    }

    std::set<uint32_t> run() {
        std::set<uint32_t> completers;
        for (const bool named_composites : {true, false}) {
            for (const Index match : matches_) {
                if (match == 0 || is_named_composite(match) != named_composites) continue;
                for (const Index root : list_with_parts(match)) {
                    if (reaches_new_completion(root) && says_more(root, completers))
                        completers.insert(pairs_[root].own);
                }
            }
        }
        return completers;
    }

private:
    [[nodiscard]] bool is_named_composite(Index index) const {
        return pairs_.own(index).is_composite() && pairs_.own(index).name() != 0;
    }

    /// Compilers describe a typedef or a nameless struct just before the first struct that uses it.
    std::vector<Index> list_with_parts(Index whole) {
        std::vector<Index> roots;
        std::vector<std::pair<Index, size_t>> stack;
        if (std::exchange(listed_[whole], 1) == 0) stack.emplace_back(whole, 0);
        while (!stack.empty()) {
            const auto [index, next] = stack.back();
            if (next == pairs_.children(index).size()) {
                stack.pop_back();
                if (matches_[pairs_[index].own] == index) roots.push_back(index);
                continue;
            }
            ++stack.back().second;
            const Index child = pairs_.children(index)[next];
            if (!is_named_composite(child) && std::exchange(listed_[child], 1) == 0)
                stack.emplace_back(child, 0);
        }
        return roots;
    }

    bool reaches_new_completion(Index root) {
        bool found = false;
        for (pending_.assign(1, root); !pending_.empty();) {
            const Index index = pending_.back();
            pending_.pop_back();
            if (std::exchange(reached_[index], 1) != 0) continue;
            found |= completes(index);
            pending_.insert(pending_.end(), pairs_.children(index).begin(), pairs_.children(index).end());
        }
        return found;
    }

    /// Whether a copy of it would itself refer to a completed struct, or to a type that stays.
    bool says_more(Index root, const std::set<uint32_t>& completers) {
        boost::unordered_flat_map<Index, bool> seen;
        for (pending_.assign(pairs_.children(root).begin(), pairs_.children(root).end());
             !pending_.empty();) {
            const Index index = pending_.back();
            pending_.pop_back();
            if (completes(index) || completers.contains(pairs_[index].own)) return true;
            if (is_composite_or_typedef(pairs_.own(index)) || std::exchange(seen[index], true)) continue;
            pending_.insert(pending_.end(), pairs_.children(index).begin(), pairs_.children(index).end());
        }
        return false;
    }

    const PairGraph& pairs_;
    std::span<const Index> matches_;
    std::vector<uint8_t> listed_;
    std::vector<uint8_t> reached_;
    std::vector<Index> pending_;
};

}  // namespace

std::set<uint32_t> find_completers(const PairGraph& pairs, std::span<const Index> matches) {
    CompleterFinder finder(pairs, matches);
    for (Index index = 1; index < pairs.end(); ++index) {
        if (finder.completes(index)) return finder.run();
    }
    return {};
}

}  // namespace symtype::btf
