#include "ctf/conflicts.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>

#include "ctf/simplify.h"
#include "types/dedup/shape_table.h"

namespace symtype::ctf {
namespace {

/// Marks, in place, every type that refers to a marked one, however indirectly.
void spread_to_users(const TypeStore& store, std::vector<bool>& marked) {
    std::vector<uint32_t> pending;
    for (uint32_t id = 0; id < store.size(); ++id) {
        if (marked[id]) pending.push_back(id);
    }
    if (pending.empty()) return;
    std::vector<uint32_t> starts(store.size() + size_t{1});
    for (const Type& type : store.types)
        for_each_reference(store, type, [&](TypeId used) { ++starts[index_of(used)]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<uint32_t> users(starts.back());
    for (uint32_t id = 0; id < store.size(); ++id)
        for_each_reference(store, store.types[id],
                           [&](TypeId used) { users[--starts[index_of(used)]] = id; });
    while (!pending.empty()) {
        const uint32_t id = pending.back();
        pending.pop_back();
        for (const uint32_t user : std::span(users).subspan(starts[id], starts[id + 1] - starts[id])) {
            if (!marked[user]) pending.push_back(user);
            marked[user] = true;
        }
    }
}

class ConflictFinder {
public:
    explicit ConflictFinder(TypeStore& store) : store_(store) {}

    Conflicts run(std::span<const LinkUnit> units) && {
        add_slices();
        result_.conflicted.resize(store_.size());
        result_.reaches_conflict.resize(store_.size());
        find_tags();
        hold_name_contests(units);
        spread_to_users(store_, result_.conflicted);
        bind_mentions();
        spread_to_users(store_, result_.reaches_conflict);
        return std::move(result_);
    }

private:
    struct Tag {
        TypeId definition = TypeId::Void;  ///< The first.
        TypeId mention = TypeId::Void;
    };

    void add_slices() {
        boost::unordered_flat_map<std::pair<TypeId, uint32_t>, TypeId> slices;
        for (uint32_t id = 1, end = store_.size(); id < end; ++id) {
            if (!store_.types[id].is_record()) continue;
            for (Member& member : store_.members_of(store_.types[id])) {
                if (member.bit_width() == 0) continue;
                TypeId& slice = slices[{member.type, member.bit_width()}];
                if (slice == TypeId::Void)
                    slice = store_.add(
                        {.kind = Kind::Alias, .target = member.type, .detail = member.bit_width()});
                member.type = slice;
            }
        }
    }

    void find_tags() {
        for (uint32_t id = 1; id < store_.size(); ++id) {
            const Type& type = store_.types[id];
            if (TagMention::is(type)) tags_[{TagMention::kind_of(type), type.name}].mention = TypeId{id};
            if (!type.is_tagged() || !type.named()) continue;
            TypeId& first = tags_[{type.kind, type.name}].definition;
            if (first == TypeId::Void) {
                first = TypeId{id};
            } else {
                result_.conflicted[id] = result_.conflicted[index_of(first)] = true;
            }
        }
    }

    [[nodiscard]] std::vector<TypeId> identity() const {
        std::vector<TypeId> ids(store_.size());
        for (uint32_t id = 0; id < ids.size(); ++id) ids[id] = TypeId{id};
        return ids;
    }

    /// Given which tagged types and mentions count as one, finds which of their users then do.
    void merge_users(std::vector<TypeId>& same_as) const {
        dedup::ShapeTable shapes;
        std::vector<TypeId> first_of_shape(1);
        std::vector<Member> members;
        for (uint32_t id = 1; id < store_.size(); ++id) {
            Type type = store_.types[id];
            if (type.is_tagged() || (type.target == TypeId::Void && type.member_count == 0)) continue;
            members.assign(store_.members_of(type).begin(), store_.members_of(type).end());
            type.target = same_as[index_of(type.target)];
            for (Member& member : members) member.type = same_as[index_of(member.type)];
            const uint32_t shape = index_of(shapes.intern(type, members));
            if (shape == first_of_shape.size()) first_of_shape.push_back(TypeId{id});
            same_as[id] = first_of_shape[shape];
        }
    }

    static bool contests_name(const Type& type) {
        return type.named() && (type.kind == Kind::Typedef || type.kind == Kind::Float ||
                                (type.kind == Kind::Integer && type.detail == 0));
    }

    /// By spelling, and as GNU ld counts: once for each unit that has it, and for each type there that uses
    /// it.
    [[nodiscard]] std::vector<uint64_t> count_votes(std::span<const LinkUnit> units,
                                                    std::span<const TypeId> spelling) const {
        std::vector<uint32_t> holders(store_.size());
        for (const LinkUnit& unit : units) {
            for (const TypeId id : unit.types) ++holders[index_of(id)];
        }
        std::vector<uint64_t> votes(store_.size());
        for (uint32_t id = 1; id < store_.size(); ++id) {
            const auto vote = [&](TypeId chosen) {
                votes[index_of(spelling[index_of(chosen)])] += holders[id];
            };
            vote(TypeId{id});
            for_each_reference(store_, store_.types[id], vote);
        }
        return votes;
    }

    /// Typedefs compete as they are spelled, so one of a tag is one contestant whatever the tag stands for.
    void hold_name_contests(std::span<const LinkUnit> units) {
        std::vector<TypeId> spelling = identity();
        for (uint32_t id = 1; id < store_.size(); ++id) {
            const Type& type = store_.types[id];
            if (!type.is_tagged() || !type.named()) continue;
            const Tag& tag = tags_[{type.kind, type.name}];
            spelling[id] = tag.mention != TypeId::Void ? tag.mention : tag.definition;
        }
        merge_users(spelling);

        const std::vector<uint64_t> votes = count_votes(units, spelling);
        boost::unordered_flat_map<NameId, TypeId> winners;
        for (uint32_t id = 1; id < store_.size(); ++id) {
            if (!contests_name(store_.types[id])) continue;
            TypeId& winner = winners.try_emplace(store_.types[id].name, spelling[id]).first->second;
            if (votes[index_of(spelling[id])] > votes[index_of(winner)]) winner = spelling[id];
        }
        for (uint32_t id = 1; id < store_.size(); ++id) {
            if (contests_name(store_.types[id]) && winners[store_.types[id].name] != spelling[id])
                result_.conflicted[id] = true;
        }
    }

    void bind_mentions() {
        result_.same_as = identity();
        for (const auto& [key, tag] : tags_) {
            if (tag.mention == TypeId::Void) continue;
            const bool defined = tag.definition != TypeId::Void;
            if (defined && !result_.conflicted[index_of(tag.definition)]) {
                result_.same_as[index_of(tag.mention)] = tag.definition;
            } else {
                store_[tag.mention] =
                    dedup::ShapeTable::leaf_for_name({.kind = key.first, .name = key.second});
                result_.reaches_conflict[index_of(tag.mention)] = defined;
            }
        }
        merge_users(result_.same_as);
        for (Type& type : store_.types)
            for_each_reference(store_, type, [&](TypeId& used) { used = result_.same_as[index_of(used)]; });
    }

    TypeStore& store_;
    boost::unordered_flat_map<std::pair<Kind, NameId>, Tag> tags_;
    Conflicts result_;
};

}  // namespace

Conflicts find_conflicts(TypeStore& store, std::span<const LinkUnit> units) {
    return ConflictFinder(store).run(units);
}

}  // namespace symtype::ctf
