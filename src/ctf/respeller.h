#pragma once

#include <utility>

#include "types/type_store.h"

namespace symtype::ctf {

/// Spells types anew with other types at their ends: `const foo_t` with another struct behind the typedef.
/// The originals stay, and only the nodes on the way to a change are copied.
class Respeller {
public:
    explicit Respeller(TypeStore& store) : store_(store) {}

    /// Looks through the nodes for which `is_transparent(node)` holds, and puts `replace(id)` for the others.
    /// Answers are remembered, so until forget() both functions must stay the same.
    TypeId respell(TypeId root, auto is_transparent, auto replace) {
        if (answers_.size() < store_.size()) answers_.resize(size_t{store_.size()} * 2, kUnseen);
        for (stack_.assign(1, {root, false}); !stack_.empty();) {
            const auto [id, expanded] = stack_.back();
            stack_.pop_back();
            if (expanded) {
                answers_[index_of(id)] = with_answers(id);
                continue;
            }
            if (answers_[index_of(id)] != kUnseen) continue;
            seen_.push_back(id);
            if (!is_transparent(store_[id])) {
                answers_[index_of(id)] = replace(id);
                continue;
            }
            answers_[index_of(id)] = id;  // for now, which ends a loop in corrupt input
            stack_.emplace_back(id, true);
            stack_.emplace_back(store_[id].target, false);
            for (const Member& member : store_.members_of(store_[id]))
                stack_.emplace_back(member.type, false);
        }
        return answers_[index_of(root)];
    }

    void forget() {
        for (const TypeId id : seen_) answers_[index_of(id)] = kUnseen;
        seen_.clear();
    }

private:
    static constexpr TypeId kUnseen{UINT32_MAX};

    TypeId with_answers(TypeId id) {
        Type type = store_[id];
        bool changed = false;
        const auto update = [&](TypeId& child) {
            changed |= answers_[index_of(child)] != child;
            child = answers_[index_of(child)];
        };
        members_.assign(store_.members_of(type).begin(), store_.members_of(type).end());
        update(type.target);
        for (Member& member : members_) update(member.type);
        return changed ? store_.add(type, members_) : id;
    }

    TypeStore& store_;
    std::vector<TypeId> answers_;
    std::vector<TypeId> seen_;
    std::vector<std::pair<TypeId, bool>> stack_;
    std::vector<Member> members_;
};

}  // namespace symtype::ctf
