#include "types/query/uses.h"

#include <algorithm>

#include "types/query/layout.h"
#include "types/query/limits.h"

namespace symtype {
namespace {

class UseFinder {
public:
    UseFinder(const TypeGraph& graph, const UseQuery& query, std::string_view place)
        : graph_(graph), query_(query), limit_(place), wanted_(graph.size()), verdicts_(graph.size()) {
        for (const TypeId id : query.types) wanted_[index_of(id)] = true;
    }

    std::vector<Use> run() {
        if (query_.relation == Relation::Takes || query_.relation == Relation::Returns) {
            search_functions();
        } else {
            for (const TypeId id :
                 graph_.select({Kind::Struct, Kind::Union, Kind::Typedef, Kind::Variable}, std::nullopt)) {
                limit_.restart();
                search_owner(id);
            }
        }
        std::vector<std::pair<std::string_view, size_t>> order;
        order.reserve(uses_.size());
        for (const Use& use : uses_) order.emplace_back(graph_.name_of(use.owner), order.size());
        std::ranges::sort(order);
        std::vector<Use> sorted;
        sorted.reserve(order.size());
        for (const auto& [name, index] : order) sorted.push_back(std::move(uses_[index]));
        return sorted;
    }

private:
    enum class Verdict : uint8_t { Open, No, Is, Holds };

    /// Whether a member or parameter of this very type is a use.
    bool is_use(TypeId id) {
        for (unsigned stars = 0, steps = 0;; ++steps) {
            limit_.step(id, steps);
            if (wanted_[index_of(id)]) {
                if (query_.stars != 0) return stars == query_.stars;
                return query_.relation != Relation::PointsTo || stars != 0;
            }
            const Type type = graph_.type(id);
            if (type.is_pointer()) {
                if (query_.relation == Relation::Contains && stars == query_.stars) return false;
                ++stars;
            } else if (!type.is_modifier() && (type.kind != Kind::Array || stars == 0)) {
                return false;
            }
            id = type.target;
        }
    }

    /// Whether the type is a use, or has one within it.
    bool holds(TypeId id, unsigned depth) {
        Verdict& verdict = verdicts_[index_of(id)];
        if (verdict == Verdict::Open) [[unlikely]]
            verdict = judge(id, depth);
        return verdict != Verdict::No;
    }

    [[gnu::noinline]] Verdict judge(TypeId id, unsigned depth) {
        limit_.step(id, depth);
        return is_use(id) ? Verdict::Is : has_use_within(id, depth) ? Verdict::Holds : Verdict::No;
    }

    bool has_use_within(TypeId id, unsigned depth) {
        if (query_.relation == Relation::Takes || query_.relation == Relation::Returns) return false;
        const Type type = graph_.type(id);
        // What has a name answers for its own pointers.
        if (query_.relation == Relation::PointsTo && type.named() &&
            graph_.type(graph_.unqualified(id)).is_record())
            return false;
        if (type.is_modifier() || type.kind == Kind::Array) return holds(type.target, depth + 1);
        return type.is_record() && any_member_holds(id, depth);
    }

    bool any_member_holds(TypeId id, unsigned depth) {
        return std::ranges::any_of(graph_.members(id, scratch_[depth]),
                                   [&](const Member& member) { return holds(member.type, depth + 1); });
    }

    void search_functions() {
        std::vector<bool> matches(graph_.size());
        for (const TypeId id : graph_.select({Kind::Prototype}, std::nullopt)) {
            limit_.restart();
            matches[index_of(id)] = query_.relation == Relation::Takes ? any_member_holds(id, 0)
                                                                       : holds(graph_.type(id).target, 0);
        }
        for (const TypeId id : graph_.select({Kind::Function}, std::nullopt)) {
            if (matches[index_of(graph_.type(id).target)]) uses_.push_back({id});
        }
    }

    void search_owner(TypeId id) {
        const Type type = graph_.type(id);
        if (!type.named()) return;
        if (type.kind == Kind::Variable) {
            if (holds(type.target, 0)) follow({id, {}, 0, type.target});
        } else if (type.is_record()) {
            search_members(id, id, 0, 0);
        } else if (const Type target = graph_.type(type.target); target.is_record() && !target.named()) {
            search_members(id, type.target, 0, 0);
        }
    }

    void search_members(TypeId owner, TypeId record, uint64_t bit_offset, unsigned depth) {
        limit_.step(record, depth, graph_.type(record).member_count * sizeof(Member));
        for (const Member& member : graph_.members(record, scratch_[depth])) {
            if (!holds(member.type, depth + 1)) continue;
            const uint64_t at = bit_offset + member.bit_offset();
            if (member.name == NameId::None && !member.is_base_class() &&
                verdicts_[index_of(member.type)] == Verdict::Holds &&
                graph_.type(graph_.unqualified(member.type)).is_record()) {
                search_members(owner, graph_.unqualified(member.type), at, depth + 1);
            } else {
                follow({owner, std::string(graph_.name(member.name)), at, member.type});
            }
        }
    }

    /// Goes down to the first use within a type that holds one.
    void follow(Use use) {
        std::vector<Member> scratch;
        while (verdicts_[index_of(use.type)] == Verdict::Holds) {
            const Type type = graph_.type(use.type);
            if (type.is_record()) {
                const Member& member = *std::ranges::find_if(
                    graph_.members(use.type, scratch),
                    [&](const Member& other) { return verdicts_[index_of(other.type)] != Verdict::No; });
                use.path = extend_path(use.path, graph_.name(member.name));
                use.bit_offset += member.bit_offset();
                use.type = member.type;
            } else {
                if (type.kind == Kind::Array) use.path += "[]";
                use.type = type.target;
            }
        }
        uses_.push_back(std::move(use));
    }

    const TypeGraph& graph_;
    const UseQuery& query_;
    UnfoldingLimit limit_;
    std::vector<bool> wanted_;
    std::vector<Verdict> verdicts_;
    std::vector<std::vector<Member>> scratch_{UnfoldingLimit::kMaxDepth + 1};  ///< By depth.
    std::vector<Use> uses_;
};

}  // namespace

std::vector<Use> find_uses(const TypeGraph& graph, const UseQuery& query, std::string_view place) {
    return UseFinder(graph, query, place).run();
}

}  // namespace symtype
