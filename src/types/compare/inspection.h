#pragma once

// Finds the changes of one symbol or type itself. Those of the types that it mentions are theirs.

#include "types/compare/matcher.h"

namespace symtype {

inline Change::Part part_of(const Field& field, std::string_view name) {
    return {std::string(name), field.type,         field.bit_offset,
            field.bit_size,    field.is_bit_field, field.name == NameId::None};
}

/// What looking at one node of the link graph yields.
struct Inspection {
    explicit Inspection(Matcher& types) : matcher(types), before(types.before()), after(types.after()) {}

    Change& note(ChangeKind kind, Impact impact, Change::Part old_part = {}, Change::Part new_part = {}) {
        return changes.emplace_back(kind, impact, std::move(old_part), std::move(new_part));
    }
    void note_type(ChangeKind kind, Likeness likeness, Change::Part old_part, Change::Part new_part) {
        note(kind, impact_of(likeness), std::move(old_part), std::move(new_part)).likeness = likeness;
    }
    void note_size(uint64_t old_size, uint64_t new_size) {
        if (old_size != new_size) changes.push_back(size_change(Impact::Breaking, old_size, new_size));
    }
    void note_property(std::string_view was, std::string_view is) {
        if (was != is) note(ChangeKind::Property, Impact::Breaking, {std::string(was)}, {std::string(is)});
    }
    /// Adds a shifted member or enumerator to the run before it if it `continues` that, or else starts one.
    void note_shift(ChangeKind kind, bool continues, Change::Part old_part, Change::Part new_part) {
        Change* run =
            continues && !changes.empty() && changes.back().kind == kind ? &changes.back() : nullptr;
        if (run != nullptr && run->after.number - run->before.number == new_part.number - old_part.number) {
            run->last = std::move(new_part.name);
            ++run->run_length;
        } else {
            note(kind, Impact::Breaking, std::move(old_part), std::move(new_part));
        }
    }
    void follow(Match match, NameId name = NameId::None, uint32_t parameter = 0) {
        if (match.node != 0)
            links.push_back({match.node, name, parameter & LinkGraph::Link::kResult, match.by_value});
    }

    Matcher& matcher;
    Side& before;
    Side& after;
    std::vector<Change> changes;
    std::vector<LinkGraph::Link> links;
    std::vector<Member> before_scratch;
    std::vector<Member> after_scratch;
};

/// Both must be definitions of the kind that is named.
void inspect_records(Inspection& out, TypeId before, TypeId after);
void inspect_enums(Inspection& out, TypeId before, TypeId after);
void inspect_prototypes(Inspection& out, TypeId before, TypeId after);

}  // namespace symtype
