#include <algorithm>

#include "types/compare/inspection.h"
#include "types/compare/parameter_alignment.h"

namespace symtype {
namespace {

Change::Part part_of(const Side& side, Members parameters, uint32_t at) {
    return {std::string(side.graph().name(parameters[at].name)), parameters[at].type, at + 1};
}

class ParameterComparison {
public:
    ParameterComparison(Inspection& out, Members old_list, Members new_list)
        : out_(out), old_list_(old_list), new_list_(new_list) {}

    void run() {
        if (old_list_.size() == new_list_.size()) return compare_equally_long();
        for (const auto [from, to] : align_parameters(out_.before, old_list_, out_.after, new_list_)) {
            if (from == AlignedPair::kNone) {
                out_.note(ChangeKind::ParameterAdded, Impact::Breaking, {}, new_part(to));
            } else if (to == AlignedPair::kNone) {
                out_.note(ChangeKind::ParameterRemoved, Impact::Breaking, old_part(from));
            } else {
                compare(from, to);
            }
        }
    }

private:
    [[nodiscard]] Change::Part old_part(uint32_t at) const { return part_of(out_.before, old_list_, at); }
    [[nodiscard]] Change::Part new_part(uint32_t at) const { return part_of(out_.after, new_list_, at); }

    /// A parameter follows its name. One whose name is gone keeps its place, unless another has taken that.
    void compare_equally_long() {
        const std::vector<uint32_t> places = new_places();
        const auto is_taken = [&](uint32_t at) { return std::ranges::count(places, at) != 0; };
        for (uint32_t at = 0; at < old_list_.size(); ++at) {
            const uint32_t to = places.empty() ? at : places[at];
            if (to != AlignedPair::kNone) {
                if (to != at)
                    out_.note(ChangeKind::ParameterMoved, Impact::Breaking, old_part(at), new_part(to));
                compare(at, to);
                if (to != at && !is_taken(at))
                    out_.note(ChangeKind::ParameterAdded, Impact::Breaking, {}, new_part(at));
            } else if (is_taken(at)) {
                out_.note(ChangeKind::ParameterRemoved, Impact::Breaking, old_part(at));
            } else {
                compare(at, at);
            }
        }
    }

    void compare(uint32_t from, uint32_t to) {
        const Match match = out_.matcher.match_unqualified(old_list_[from].type, new_list_[to].type);
        if (match.by_value) out_.matcher.note_passed(old_list_[from].type, new_list_[to].type);
        out_.follow(match, new_list_[to].name, to + 1);
        if (match.likeness != Likeness::Same)
            out_.note_type(ChangeKind::ParameterType, match.likeness, old_part(from), new_part(to));
    }

    /// Where each parameter's name went, or kNone. It may be empty if none has moved.
    /// Between parameters of one type, only the names show such a change.
    [[nodiscard]] std::vector<uint32_t> new_places() const {
        constexpr size_t kMost = 64;
        const TypeGraph& before = out_.before.graph();
        const TypeGraph& after = out_.after.graph();
        const auto same = [&](const Member& one, const Member& other) {
            return before.name(one.name) == after.name(other.name);
        };
        // The last has nowhere to go if the others stay.
        if (old_list_.size() < 2 || old_list_.size() > kMost ||
            std::equal(old_list_.begin(), old_list_.end() - 1, new_list_.begin(), same))
            return {};
        std::vector<uint32_t> order;
        for (const Member& parameter : old_list_) {
            const auto to = static_cast<uint32_t>(
                std::ranges::find_if(new_list_, [&](const Member& other) { return same(parameter, other); }) -
                new_list_.begin());
            const bool is_gone = parameter.name == NameId::None || to == new_list_.size() ||
                                 std::ranges::count(order, to) != 0;
            order.push_back(is_gone ? AlignedPair::kNone : to);
        }
        return order;
    }

    Inspection& out_;
    Members old_list_;
    Members new_list_;
};

}  // namespace

void inspect_prototypes(Inspection& out, TypeId before, TypeId after) {
    const Type old_type = out.before.graph().type(before);
    const Type new_type = out.after.graph().type(after);
    const Match result = out.matcher.match_unqualified(old_type.target, new_type.target);
    if (result.by_value) out.matcher.note_passed(old_type.target, new_type.target);
    if (result.likeness != Likeness::Same)
        out.note_type(ChangeKind::ResultType, result.likeness, {.type = old_type.target},
                      {.type = new_type.target});
    ParameterComparison(out, out.before.graph().members(before, out.before_scratch),
                        out.after.graph().members(after, out.after_scratch))
        .run();
    out.follow(result, NameId::None, LinkGraph::Link::kResult);
    const auto arity = [](const Type& type) {
        return type.has(Flag::Variadic) ? "variadic" : "not variadic";
    };
    out.note_property(arity(old_type), arity(new_type));
}

}  // namespace symtype
