#include "types/dedup/splitter.h"

#include <algorithm>
#include <map>

namespace symtype::dedup {
namespace {

/// Past this many variants of a class, a signature joins only one that it equals. It keeps time linear.
constexpr size_t kMaxVariantsSearched = 256;

/// Where the values seen at one leaf part ways. A value at or above `point` is compatible with them all.
struct Fork {
    ClassId point = kForward;
    bool forked = false;

    void add(const ClassTree& classes, ClassId value) {
        ClassId ours = classes.ancestor_at(point, classes.depth(value));
        if (ours == value) return;
        ClassId theirs = classes.ancestor_at(value, classes.depth(ours));
        if (theirs == point) {
            if (!forked) point = value;
            return;
        }
        while (ours != theirs) {
            ours = classes.parent(ours);
            theirs = classes.parent(theirs);
        }
        *this = {ours, true};
    }

    /// The way that `value` takes at the fork, or kForward if it does not get that far.
    [[nodiscard]] ClassId branch(const ClassTree& classes, ClassId value) const {
        const uint32_t level = classes.depth(point);
        return classes.depth(value) > level ? classes.ancestor_at(value, level + 1) : kForward;
    }
};

using Branches = std::vector<ClassId>;

/// A class, with the signatures at and below it, and what its ancestors know.
struct Task {
    ClassId group;
    std::vector<Signature*> signatures;
    std::vector<ClassId> known;
};

/// Sorts one class's signatures among its variants.
class Split {
public:
    Split(ClassTree& classes, Task& task) : classes_(classes), task_(task), forks_(task.known.size()) {
        for (const Signature* signature : task.signatures) {
            for (size_t i = 0; i < forks_.size(); ++i) forks_[i].add(classes, signature->values[i]);
        }
    }

    /// Adds what the remaining signatures know to the task, and returns the tasks for the variants.
    std::vector<Task> run() {
        std::vector<std::pair<Signature*, Branches>> movers;
        std::map<ClassId, size_t> existing;
        for (Signature* signature : task_.signatures) {
            Branches branches = branches_of(*signature);
            if (signature->group != task_.group) {
                const ClassId variant =
                    classes_.ancestor_at(signature->group, classes_.depth(task_.group) + 1);
                const auto [entry, added] = existing.emplace(variant, variants_.size());
                if (added) add_variant(variant);
                join(entry->second, signature, branches);
            } else if (taken(branches) > 0) {
                movers.emplace_back(signature, std::move(branches));
            } else {
                learn(*signature);
            }
        }
        // The best informed go first, so that the others find a variant to join.
        std::ranges::stable_sort(movers, std::greater(),
                                 [](const auto& mover) { return taken(mover.second); });
        for (const auto& [signature, branches] : movers) {
            const size_t variant = choose_variant(branches);
            signature->group = variants_[variant].group;
            join(variant, signature, branches);
        }
        for (Task& variant : variants_) variant.known = task_.known;
        return std::move(variants_);
    }

private:
    static ptrdiff_t taken(const Branches& branches) {
        return std::ranges::count_if(branches, [](ClassId branch) { return branch != kForward; });
    }

    [[nodiscard]] Branches branches_of(const Signature& signature) const {
        Branches branches;
        for (size_t i = 0; i < forks_.size(); ++i) {
            if (forks_[i].forked) branches.push_back(forks_[i].branch(classes_, signature.values[i]));
        }
        return branches;
    }

    void learn(const Signature& signature) {
        for (size_t i = 0; i < forks_.size(); ++i) {
            const ClassId value = signature.values[i];
            if (classes_.depth(value) > classes_.depth(task_.known[i])) task_.known[i] = value;
        }
    }

    void add_variant(ClassId group) {
        variants_.push_back({group, {}, {}});
        variant_branches_.emplace_back();
    }

    void join(size_t variant, Signature* signature, const Branches& branches) {
        variants_[variant].signatures.push_back(signature);
        by_branches_.emplace(branches, variant);
        Branches& all = variant_branches_[variant];
        all.resize(branches.size(), kForward);
        for (size_t i = 0; i < branches.size(); ++i) {
            if (all[i] == kForward) all[i] = branches[i];
        }
    }

    /// The only variant that fits. If several do, joining one would be a guess, so it gets a new one.
    size_t choose_variant(const Branches& branches) {
        if (const auto same = by_branches_.find(branches); same != by_branches_.end()) return same->second;
        const auto fits = [&](const Branches& other) {
            return std::ranges::equal(branches, other, [](ClassId a, ClassId b) {
                return a == b || a == kForward || b == kForward;
            });
        };
        if (variants_.size() <= kMaxVariantsSearched && std::ranges::count_if(variant_branches_, fits) == 1) {
            return static_cast<size_t>(std::ranges::find_if(variant_branches_, fits) -
                                       variant_branches_.begin());
        }
        add_variant(classes_.split_from(task_.group));
        return variants_.size() - 1;
    }

    ClassTree& classes_;
    Task& task_;
    std::vector<Fork> forks_;
    std::vector<Task> variants_;
    std::vector<Branches> variant_branches_;
    std::map<Branches, size_t> by_branches_;
};

}  // namespace

std::vector<Signature> split_conflicts(ClassTree& classes, TypeId shape, std::span<Signature> signatures) {
    std::vector<Task> tasks{{index_of(shape), {}, std::vector(signatures.front().values.size(), kForward)}};
    for (Signature& signature : signatures) tasks.front().signatures.push_back(&signature);
    std::vector<Signature> knowledge;
    while (!tasks.empty()) {
        Task task = std::move(tasks.back());
        tasks.pop_back();
        std::ranges::move(Split(classes, task).run(), std::back_inserter(tasks));
        knowledge.push_back({task.group, std::move(task.known)});
    }
    return knowledge;
}

}  // namespace symtype::dedup
