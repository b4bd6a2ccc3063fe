// Each definition is compared with the first of its tag, as far as the next tags. Where the two lead to
// different definitions of such a tag, they are alike only if that tag turns out to be unambiguous.

#include "ctf/ambiguous_tags.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "ctf/simplify.h"

namespace symtype::ctf {
namespace {

class TagComparison {
public:
    explicit TagComparison(const TypeStore& store)
        : store_(store), steps_left_(uint64_t{store.size()} * 256) {}

    boost::unordered_flat_set<NameId> run() && {
        boost::unordered_flat_map<NameId, TypeId> firsts;
        for (uint32_t id = 1; id < store_.size(); ++id) {
            const Type& type = store_.types[id];
            if (!is_named_definition(type)) continue;
            const auto [first, is_new] = firsts.try_emplace(type.name, TypeId{id});
            if (!is_new && !ambiguous_.contains(type.name) && !are_alike(first->second, TypeId{id}))
                ambiguous_.insert(type.name);
        }
        for (std::vector<NameId> pending(ambiguous_.begin(), ambiguous_.end()); !pending.empty();) {
            const NameId tag = pending.back();
            pending.pop_back();
            for (const NameId dependant : dependants_[tag]) {
                if (ambiguous_.insert(dependant).second) pending.push_back(dependant);
            }
        }
        return std::move(ambiguous_);
    }

private:
    using Pair = std::pair<TypeId, TypeId>;

    /// It is safe to say no, so input that is built to be slow gets that answer.
    bool are_alike(TypeId first, TypeId second) {
        const NameId tag = store_[first].name;
        boost::unordered_flat_set<Pair> seen;
        pending_.clear();
        if (!push_parts(store_[first], store_[second])) return false;
        while (!pending_.empty()) {
            const Pair pair = pending_.back();
            pending_.pop_back();
            if (pair.first == pair.second || !seen.insert(pair).second) continue;
            const Type& one = store_[pair.first];
            const Type& other = store_[pair.second];
            if (one.kind == Kind::Alias) {
                pending_.emplace_back(one.target, pair.second);
            } else if (other.kind == Kind::Alias) {
                pending_.emplace_back(pair.first, other.target);
            } else if (is_named_definition(one) || is_named_definition(other)) {
                const auto as_mention = [](const Type& type) {
                    return is_named_definition(type) ? TagMention::of(type) : type;
                };
                if (!as_mention(one).same_label(as_mention(other))) return false;
                dependants_[one.name].push_back(tag);
            } else if (!push_parts(one, other)) {
                return false;
            }
        }
        return true;
    }

    bool push_parts(const Type& one, const Type& other) {
        if (!one.same_label(other) || steps_left_ <= one.member_count) return false;
        steps_left_ -= uint64_t{one.member_count} + 1;
        pending_.emplace_back(one.target, other.target);
        const auto ones = store_.members_of(one);
        const auto others = store_.members_of(other);
        for (size_t at = 0; at < ones.size(); ++at) {
            if (ones[at].name != others[at].name || ones[at].value != others[at].value) return false;
            pending_.emplace_back(ones[at].type, others[at].type);
        }
        return true;
    }

    const TypeStore& store_;
    uint64_t steps_left_;
    std::vector<Pair> pending_;
    boost::unordered_flat_set<NameId> ambiguous_;
    boost::unordered_flat_map<NameId, std::vector<NameId>> dependants_;
};

}  // namespace

boost::unordered_flat_set<NameId> find_ambiguous_tags(const TypeStore& store) {
    return TagComparison(store).run();
}

}  // namespace symtype::ctf
