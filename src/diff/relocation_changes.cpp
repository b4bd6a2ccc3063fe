#include "diff/relocation_changes.h"

#include <algorithm>
#include <map>
#include <set>

#include "types/compare/comparison.h"
#include "types/query/layout.h"
#include "types/query/limits.h"

namespace symtype::diff {
namespace {

using btf::CoreRelocation;

/// A member that was found, and the struct in which it was sought.
struct Step {
    TypeId record = TypeId::Void;
    std::optional<Field> field;
};

/// A loader looks through every nameless member, also one whose type has a name.
std::optional<Field> find_member(Side& side, TypeId record, std::string_view name) {
    UnfoldingLimit limit(side.place());
    std::vector<Field> holders{{.unqualified = record}};
    for (size_t at = 0; at < holders.size(); ++at) {
        const Field holder = holders[at];
        for (Field field : side.fields_of(holder.unqualified)) {
            limit.step(record, 0);
            field.bit_offset += holder.bit_offset;
            if (field.is_transparent()) holders.push_back(field);
            if (side.graph().name(field.name) == name) return field;
        }
    }
    return std::nullopt;
}

/// How far a relocation can be followed in one kernel.
struct Resolution {
    TypeId root = TypeId::Void;  ///< Void if the type does not exist.
    std::vector<Step> steps;     ///< Only the last may lack its member.
    std::optional<Change::Part> enumerator;

    [[nodiscard]] size_t progress() const {
        return (root != TypeId::Void ? 1U : 0U) + (enumerator ? 1U : 0U) +
               static_cast<size_t>(
                   std::ranges::count_if(steps, [](const Step& step) { return step.field.has_value(); }));
    }
};

Resolution resolve_in(Side& side, TypeId root, const CoreRelocation& relocation) {
    Resolution found{root};
    TypeId id = side.peel(root).core;
    if (relocation.subject == CoreRelocation::Subject::Enumerator) {
        std::vector<Member> scratch;
        const bool is_signed = side.graph().type(id).has(Flag::Signed);
        for (const Member& member : side.graph().members(id, scratch)) {
            if (side.graph().name(member.name) == relocation.path[0])
                found.enumerator = {.name = relocation.path[0],
                                    .number = member.value,
                                    .is_negative = is_signed && member.value >> 63 != 0};
        }
        return found;
    }
    for (const std::string& name : relocation.path) {
        while (side.graph().type(id).kind == Kind::Array) id = side.peel(side.graph().type(id).target).core;
        Step& step = found.steps.emplace_back(Step{id});
        if (side.graph().type(id).is_record()) step.field = find_member(side, id, name);
        if (!step.field) break;
        id = side.peel(step.field->type).core;
    }
    return found;
}

/// Of several types of one name, the one that fits best.
Resolution resolve(Side& side, const CoreRelocation& relocation) {
    Resolution best;
    for (const TypeId id : side.definitions_of(relocation.kind, relocation.type_name)) {
        Resolution found = resolve_in(side, id, relocation);
        if (found.progress() > best.progress()) best = std::move(found);
    }
    return best;
}

class RelocationJudge {
public:
    RelocationJudge(const Scope& scope, Side& before, Side& after)
        : scope_(scope), before_(before), after_(after), matcher_(before, after, links_, false) {
        for (const CoreRelocation& relocation : scope.relocations()) {
            if (relocation.is_test) tests_.emplace(relocation.type_name, &relocation);
        }
        find_switches();
    }

    std::vector<Finding> run() && {
        for (const CoreRelocation& relocation : scope_.relocations()) {
            if (!scope_.ignores(relocation.type_name)) judge(relocation);
        }
        add_hints();
        std::vector<Finding> findings;
        for (auto& [key, finding] : findings_) {
            std::ranges::stable_sort(finding.changes, {},
                                     [](const Change& change) { return change.before.number; });
            findings.push_back(std::move(finding));
        }
        return findings;
    }

private:
    /// A test that the two kernels answer differently may take the program from one flavour of a struct to
    /// another. A test with one answer cannot: the program goes the same way on both.
    void find_switches() {
        std::set<std::string_view> flavoured;
        for (const CoreRelocation& relocation : scope_.relocations()) {
            if (relocation.has_flavour) flavoured.insert(relocation.type_name);
        }
        std::set<std::string_view> leaves_flavour;
        for (const CoreRelocation& relocation : scope_.relocations()) {
            if (!flavoured.contains(relocation.type_name)) continue;
            const bool was_found = resolve(before_, relocation).progress() > relocation.path.size();
            const bool is_found = resolve(after_, relocation).progress() > relocation.path.size();
            if (relocation.is_match || (relocation.is_test && was_found != is_found)) {
                switches_flavours_.insert(relocation.type_name);
                if (relocation.has_flavour) switches_plain_.insert(relocation.type_name);
            }
            if (relocation.has_flavour && was_found && !is_found) leaves_flavour.insert(relocation.type_name);
        }
        // Where the old way is in a flavour, the plain struct is what both ways use.
        for (const std::string_view name : leaves_flavour) switches_plain_.erase(name);
    }

    /// Whether the program tests for it, or for which of the type's flavours applies.
    [[nodiscard]] bool is_guarded(const CoreRelocation& relocation, size_t steps) const {
        if ((relocation.has_flavour ? switches_flavours_ : switches_plain_).contains(relocation.type_name))
            return true;
        const auto [first, last] = tests_.equal_range(relocation.type_name);
        return std::any_of(first, last, [&](const auto& entry) {
            const std::vector<std::string>& tested = entry.second->path;
            return tested.size() >= steps && std::ranges::equal(std::span(tested).first(steps),
                                                                std::span(relocation.path).first(steps));
        });
    }

    void note(TypeId was, TypeId now, Change change) {
        const TypeGraph& graph = (was != TypeId::Void ? before_ : after_).graph();
        const Type type = graph.type(was != TypeId::Void ? was : now);
        const std::string name(graph.name(type.name));
        std::vector<Change>& changes =
            findings_.try_emplace({name, type.kind}, Finding{type.kind, name, was, now})
                .first->second.changes;
        const auto known = std::ranges::find_if(changes, [&](const Change& other) {
            return other.kind == change.kind && other.before.name == change.before.name &&
                   other.after.name == change.after.name;
        });
        if (known == changes.end()) return changes.push_back(std::move(change));
        known->impact = std::max(known->impact, change.impact);
    }

    void judge(const CoreRelocation& relocation) {
        const Resolution was = resolve(before_, relocation);
        const Resolution now = resolve(after_, relocation);
        const auto loss = [&](size_t steps) {
            return is_guarded(relocation, steps) ? Impact::Compatible : Impact::Breaking;
        };
        const auto note_root = [&](Change change) { note(was.root, now.root, std::move(change)); };
        if (was.root == TypeId::Void || now.root == TypeId::Void) {
            if (was.root != TypeId::Void) note_root({ChangeKind::Removed, loss(0)});
            if (now.root != TypeId::Void) note_root({ChangeKind::Added, Impact::Compatible});
        } else if (relocation.subject == CoreRelocation::Subject::Member) {
            judge_members(relocation, was, now, loss);
        } else if (relocation.subject == CoreRelocation::Subject::Type) {
            const uint64_t old_size = before_.graph().size_of(was.root).value_or(0);
            const uint64_t new_size = after_.graph().size_of(now.root).value_or(0);
            if (old_size != new_size && !relocation.is_test)
                note_root(size_change(Impact::Compatible, old_size, new_size));
        } else if (was.enumerator && now.enumerator) {
            if (was.enumerator->number != now.enumerator->number)
                note_root(
                    {ChangeKind::EnumeratorValue, Impact::Compatible, *was.enumerator, *now.enumerator});
        } else if (was.enumerator) {
            note_root({ChangeKind::EnumeratorRemoved, loss(1), *was.enumerator, {}});
        } else if (now.enumerator) {
            note_root({ChangeKind::EnumeratorAdded, Impact::Compatible, {}, *now.enumerator});
        }
    }

    void judge_members(const CoreRelocation& relocation, const Resolution& was, const Resolution& now,
                       auto loss) {
        // Each change goes to the innermost struct that has a name, the same in both kernels.
        TypeId old_holder = was.root;
        TypeId new_holder = now.root;
        std::string path;
        for (size_t at = 0; at < std::min(was.steps.size(), now.steps.size()); ++at) {
            const auto& [old_record, old_field] = was.steps[at];
            const auto& [new_record, new_field] = now.steps[at];
            const std::string_view name = before_.graph().name_of(old_record);
            if (!name.empty() && name == after_.graph().name_of(new_record)) {
                std::tie(old_holder, new_holder) = std::pair(old_record, new_record);
                path.clear();
            }
            path = extend_path(path, relocation.path[at]);
            const auto note_member = [&](ChangeKind kind, Impact impact,
                                         Likeness likeness = Likeness::Different) {
                Change change(kind, impact);
                change.likeness = likeness;
                if (was.steps[at].field) change.before = part_of(*was.steps[at].field, path);
                if (now.steps[at].field) change.after = part_of(*now.steps[at].field, path);
                note(old_holder, new_holder, std::move(change));
            };
            if (!old_field || !new_field) {
                if (old_field) note_member(ChangeKind::MemberRemoved, loss(at + 1));
                if (new_field) note_member(ChangeKind::MemberAdded, Impact::Compatible);
                return;
            }
            if (old_field->bit_offset != new_field->bit_offset)
                note_member(ChangeKind::MemberMoved, Impact::Compatible);
            if (at + 1 < relocation.path.size() || relocation.is_test) continue;
            const Likeness likeness =
                matcher_
                    .match_unqualified(before_.peel(old_field->type).core, after_.peel(new_field->type).core)
                    .likeness;
            if (likeness >= Likeness::Equivalent)
                note_member(ChangeKind::MemberType, impact_of(likeness), likeness);
            // A bit-field is read in another way than a plain member.
            if (old_field->is_bit_field != new_field->is_bit_field) {
                note_member(ChangeKind::MemberWidth,
                            new_field->is_bit_field ? Impact::Breaking : Impact::Compatible);
            } else if (old_field->is_bit_field && old_field->bit_size != new_field->bit_size) {
                note_member(ChangeKind::MemberWidth, Impact::Compatible);
            }
        }
    }

    /// Says what became of the members that are gone, where the full comparison has a guess.
    void add_hints() {
        Comparison comparison(before_, after_, {.enters_tagged = false});
        for (const auto& [key, finding] : findings_) {
            if (finding.before != TypeId::Void && finding.after != TypeId::Void)
                comparison.add_types(finding.before, finding.after);
        }
        for (const Finding& full : std::move(comparison).finish()) {
            const auto used = findings_.find({full.name, full.kind});
            if (used == findings_.end()) continue;
            for (Change& change : used->second.changes) {
                if (change.kind != ChangeKind::MemberRemoved && change.kind != ChangeKind::EnumeratorRemoved)
                    continue;
                const auto hint = std::ranges::find_if(full.changes, [&](const Change& other) {
                    return other.before.name == change.before.name &&
                           (other.kind == ChangeKind::MemberRenamed ||
                            other.kind == ChangeKind::MemberNested ||
                            other.kind == ChangeKind::EnumeratorRenamed);
                });
                if (hint != full.changes.end())
                    std::tie(change.kind, change.after) = std::tie(hint->kind, hint->after);
            }
        }
    }

    const Scope& scope_;
    Side& before_;
    Side& after_;
    LinkGraph links_;
    Matcher matcher_;
    std::multimap<std::string_view, const CoreRelocation*> tests_;
    /// The types whose flavours, or whose plain form, the program may stop using on the new kernel.
    std::set<std::string_view> switches_flavours_;
    std::set<std::string_view> switches_plain_;
    std::map<std::pair<std::string, Kind>, Finding> findings_;
};

}  // namespace

std::vector<Finding> find_relocation_changes(const Scope& scope, Side& before, Side& after) {
    if (scope.relocations().empty()) return {};
    return RelocationJudge(scope, before, after).run();
}

}  // namespace symtype::diff
