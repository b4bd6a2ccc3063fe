#include "diff/type_pairs.h"

#include "diff/pairing.h"
#include "types/compare/spelling.h"
#include "types/query/type_names.h"

namespace symtype::diff {
namespace {

Kind family_of(Kind kind) { return kind == Kind::Union ? Kind::Struct : kind; }

/// The definitions or, if there is none, one declaration.
Few<TypeId> namesakes(Side& side, Kind kind, std::string_view name) {
    Few<TypeId> definitions;
    Few<TypeId> declaration;
    for (const TypeId id : side.types_named(name)) {
        const Type type = side.graph().type(id);
        if (family_of(type.kind) != family_of(kind)) continue;
        if (type.has(Flag::Incomplete)) {
            declaration = {id};
        } else {
            definitions.push_back(id);
        }
    }
    return definitions.empty() ? declaration : definitions;
}

/// A hash of the names of a type's first few members, and with `whole` of all its members and their places.
uint64_t looks_of(Side& side, TypeId id, bool whole) {
    std::vector<Member> scratch;
    const Members members = side.graph().members(side.peel(id).core, scratch);
    uint64_t hash = side.outline(id);
    for (const Member& member : whole ? members : members.first(std::min<size_t>(members.size(), 1))) {
        hash = hash_step(hash, hash_text(side.graph().name(member.name)), whole ? member.value : 0);
        if (whole) hash = hash_step(hash, side.outline(member.type), 0);
    }
    return hash;
}

}  // namespace

void TypePairer::report_lone(Side& side, TypeId id, std::string name) {
    if (!reported_.emplace(&side, id).second) return;
    const bool is_old = &side == &before_.side();
    Finding& finding = findings_.emplace_back(Finding{side.graph().type(id).kind, std::move(name)});
    (is_old ? finding.before : finding.after) = id;
    finding.changes.push_back(is_old ? Change{ChangeKind::Removed, Impact::Breaking}
                                     : Change{ChangeKind::Added, Impact::Compatible});
}

bool TypePairer::add(Kind kind, std::string_view name) {
    Side& before = before_.side();
    Side& after = after_.side();
    Few<TypeId> olds = namesakes(before, kind, name);
    Few<TypeId> news = namesakes(after, kind, name);
    if (olds.empty() && news.empty()) return false;
    if (olds.empty() || news.empty()) {
        report_lone(olds.empty() ? after : before, (olds.empty() ? news : olds)[0], std::string(name));
        return true;
    }
    const auto compare = [&](TypeId was, TypeId now) { comparison_.add_types(was, now); };
    for (const bool whole : {true, false}) {
        if (olds.size() + news.size() <= 2) break;
        pair_by(
            olds, news, [&](TypeId id) { return looks_of(before, id, whole); },
            [&](TypeId id) { return looks_of(after, id, whole); }, compare);
    }
    if (olds.size() == 1 && news.size() == 1) compare(olds[0], news[0]);
    return true;
}

const TypePairer::EnumIndex& TypePairer::enums_of(Side& side) {
    std::optional<EnumIndex>& index = enums_[&side == &before_.side() ? 0 : 1];
    if (index) return *index;
    index.emplace();
    std::vector<Member> scratch;
    for (const TypeId id : side.graph().select({Kind::Enum}, std::nullopt)) {
        for (const Member& enumerator : side.graph().members(id, scratch))
            index->try_emplace(side.graph().name(enumerator.name), id);
    }
    return *index;
}

/// The enum's partner is the one that has the first of its enumerators that both files have.
void TypePairer::add_enum_of(std::string_view enumerator) {
    const bool is_old = enums_of(before_.side()).contains(enumerator);
    Side& side = (is_old ? before_ : after_).side();
    const EnumIndex& others = enums_of((is_old ? after_ : before_).side());
    const TypeId id = enums_of(side).at(enumerator);
    if (const std::string_view name = side.graph().name_of(id); !name.empty()) {
        add(Kind::Enum, name);
        return;
    }
    std::vector<Member> scratch;
    const Members members = side.graph().members(id, scratch);
    for (const Member& member : members) {
        const auto partner = others.find(side.graph().name(member.name));
        if (partner == others.end()) continue;
        return is_old ? comparison_.add_types(id, partner->second)
                      : comparison_.add_types(partner->second, id);
    }
    report_lone(side, id, anonymous_enum_name(side.graph(), id));
}

bool TypePairer::add_named(std::string_view text, bool or_enumerator) {
    const TypeName wanted(text);
    if (wanted.tag) return add(*wanted.tag, wanted.name);
    bool found = false;
    for (const Kind kind : {Kind::Struct, Kind::Enum, Kind::Typedef}) found |= add(kind, wanted.name);
    if (found || !or_enumerator) return found;
    if (!enums_of(before_.side()).contains(text) && !enums_of(after_.side()).contains(text)) return false;
    add_enum_of(text);
    return true;
}

void TypePairer::add_all(const Scope& scope) {
    boost::unordered_flat_set<std::pair<Kind, std::string_view>> done;
    std::vector<Member> scratch;
    for (Interface* file : {&before_, &after_}) {
        const TypeGraph& graph = file->side().graph();
        for (const TypeId id :
             graph.select({Kind::Struct, Kind::Union, Kind::Enum, Kind::Typedef}, std::nullopt)) {
            const Type type = graph.type(id);
            const std::string_view name = graph.name(type.name);
            if (id < file->first_own_type() || type.has(Flag::Incomplete) || scope.ignores(name) ||
                is_compilers_typedef(name) || name == kUnrepresentable)
                continue;
            if (!name.empty()) {
                if (done.emplace(family_of(type.kind), name).second) add(type.kind, name);
            } else if (type.kind == Kind::Enum && type.member_count != 0) {
                add_enum_of(graph.name(graph.members(id, scratch)[0].name));
            }
        }
    }
}

}  // namespace symtype::diff
