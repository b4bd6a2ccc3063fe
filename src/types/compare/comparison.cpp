#include "types/compare/comparison.h"

#include "types/compare/passing.h"

namespace symtype {
namespace {

/// A distilled base keeps a struct's size without its members, and C++ may declare an enum with its size.
bool is_hollow(const Side& side, const Type& type, const Type& other) {
    if (type.member_count != 0 || other.member_count == 0) return false;
    return type.kind == Kind::Enum ? side.vocabulary().wide_enumerators : type.size > 1;
}

}  // namespace

Comparison::Comparison(Side& before, Side& after, Options options)
    : options_(std::move(options)),
      matcher_(before, after, walk_.graph, options_.exact),
      inspection_(matcher_) {}

void Comparison::add_symbol(Kind kind, std::string_view name, TypeId before, TypeId after,
                            std::vector<Change> known) {
    const uint32_t node = walk_.graph.add(LinkGraph::Role::Symbol, before, after);
    walk_.symbols.push_back({kind, name});
    if (!known.empty()) known_changes_.emplace(node, std::move(known));
}

void Comparison::add_types(TypeId before, TypeId after) { asked_types_.emplace_back(before, after); }

/// Breadth first, so that each type is reached by a shortest path.
std::vector<Finding> Comparison::finish() && {
    LinkGraph& graph = walk_.graph;
    std::vector<uint32_t> queue;
    const auto reach = [&](uint32_t node, const Walk::Trail& trail) {
        if (node >= walk_.trails.size()) walk_.trails.resize(size_t{graph.size()} * 2);
        if (node == 0 || walk_.trails[node].origin != 0) return;
        walk_.trails[node] = trail;
        queue.push_back(node);
    };
    for (uint32_t node = 1; node < walk_.symbols.size(); ++node) reach(node, {.origin = node});
    for (const auto& [before, after] : asked_types_) {
        const uint32_t node = matcher_.match_unqualified(before, after).node;
        reach(node, {.origin = node});
    }
    for (size_t at = 0; at < queue.size(); ++at) {  // NOLINT(modernize-loop-convert): it grows
        const uint32_t node = queue[at];
        const bool is_junction = graph.nodes[node].role == LinkGraph::Role::Junction;
        if (!is_junction) inspect(node);
        const Walk::Trail trail = walk_.trails[node];
        uint32_t index = graph.nodes[node].first_link;
        for (const LinkGraph::Link& link : graph.links_of(node))
            reach(link.to, is_junction ? trail : Walk::Trail{node, index++, trail.origin, trail.depth + 1});
    }
    if (options_.enters_tagged && !walk_.changes.empty()) inspect_passing();
    return find_root_causes(std::move(walk_), matcher_.before(), matcher_.after());
}

void Comparison::inspect(uint32_t node) {
    Inspection& out = inspection_;
    const LinkGraph::Node pair = walk_.graph.nodes[node];
    if (pair.role == LinkGraph::Role::Symbol) {
        inspect_symbol(node);
    } else {
        const Type before = out.before.graph().type(pair.before);
        const Type after = out.after.graph().type(pair.after);
        const std::string_view old_name = out.before.graph().name(before.name);
        const std::string_view new_name = out.after.graph().name(after.name);
        if (options_.is_opaque && before.named() && options_.is_opaque(old_name)) return;
        if ((before.is_tagged() || before.kind == Kind::Typedef) && matcher_.is_renamed(old_name, new_name))
            out.note(ChangeKind::Renamed, Impact::Compatible, {std::string(old_name)},
                     {std::string(new_name)});
        const bool enters = options_.enters_tagged || walk_.trails[node].holder == 0;
        if (before.kind == Kind::Typedef) {
            inspect_typedefs(before, after, enters);
        } else if (!before.is_tagged()) {
            const auto sign = [](const Type& type) { return type.has(Flag::Signed) ? "signed" : "unsigned"; };
            out.note_size(before.size, after.size);
            out.note_property(sign(before), sign(after));
        } else if (enters) {
            inspect_tagged(pair.before, pair.after);
        }
    }
    walk_.graph.set_links(node, out.links);
    out.links.clear();
    if (!out.changes.empty()) walk_.changes.emplace_back(node, std::exchange(out.changes, {}));
}

/// Only the whole walk shows which structs are passed by value.
void Comparison::inspect_passing() {
    Side& before = matcher_.before();
    Side& after = matcher_.after();
    const auto reached_node = [&](TypeId was, TypeId now) {
        const uint32_t node = matcher_.match_unqualified(was, now).node;
        return node < walk_.trails.size() && walk_.trails[node].origin != 0 ? node : 0;
    };
    const auto is_opaque = [&](TypeId id) {
        const std::string_view name = before.graph().name_of(id);
        return options_.is_opaque && !name.empty() && options_.is_opaque(name);
    };
    std::set<uint32_t> nodes;
    for (const auto& [was, now] : matcher_.passed_records()) {
        const TypeId old_record = before.peel(was).core;
        const TypeId new_record = after.peel(now).core;
        if (is_opaque(was) || is_opaque(old_record) ||
            !is_passed_differently(before, old_record, after, new_record))
            continue;
        // A struct without a tag goes by its typedef.
        const uint32_t node = reached_node(old_record, new_record);
        nodes.insert(node != 0 ? node : reached_node(was, now));
    }
    nodes.erase(0);
    const Change change{ChangeKind::Property,
                        Impact::Breaking,
                        {"passed by value in one set of registers"},
                        {"passed in another"}};
    for (auto& [node, changes] : walk_.changes) {
        if (nodes.erase(node) != 0) changes.push_back(change);
    }
    for (const uint32_t node : nodes) walk_.changes.emplace_back(node, std::vector{change});
}

void Comparison::inspect_symbol(uint32_t node) {
    Inspection& out = inspection_;
    const LinkGraph::Node pair = walk_.graph.nodes[node];
    if (const auto known = known_changes_.find(node); known != known_changes_.end())
        out.changes = std::move(known->second);
    const Side::Peeled before = out.before.peel(pair.before);
    const Side::Peeled after = out.after.peel(pair.after);
    const Type old_core = out.before.graph().type(before.core);
    const Type new_core = out.after.graph().type(after.core);
    if (old_core.kind == Kind::Prototype && new_core.kind == Kind::Prototype)
        return inspect_prototypes(out, before.core, after.core);
    // `extern int a[]` has no count, and gcc gives none to a definition that follows it.
    const bool lacks_count = old_core.kind == Kind::Array && new_core.kind == Kind::Array &&
                             (old_core.size == 0) != (new_core.size == 0);
    const Match match = lacks_count ? matcher_.match(old_core.target, new_core.target)
                                    : matcher_.match(pair.before, pair.after);
    out.follow(match);
    // It moves to read-only memory, where an old user's store faults.
    const bool is_frozen = (after.qualifiers & ~before.qualifiers & Side::kConst) != 0;
    if (match.likeness != Likeness::Same) {
        out.note_type(ChangeKind::Type, match.likeness, {.type = pair.before}, {.type = pair.after});
        if (is_frozen) out.changes.back().impact = Impact::Breaking;
    } else if (is_frozen && (after.own_qualifiers & Side::kConst) == 0 && old_core.kind == new_core.kind) {
        out.note_property("writable", "const through its typedef");
    }
}

void Comparison::inspect_typedefs(const Type& before, const Type& after, bool enters) {
    Inspection& out = inspection_;
    // A struct without a tag is known by its typedef, whatever else has the same members.
    const Side::Peeled old_target = out.before.peel(before.target);
    const Side::Peeled new_target = out.after.peel(after.target);
    const Type old_body = out.before.graph().type(old_target.bare);
    const Type new_body = out.after.graph().type(new_target.bare);
    const bool is_body = old_body.is_tagged() && new_body.is_tagged() && !old_body.named() &&
                         !new_body.named() && old_body.is_record() == new_body.is_record();
    Match match = matcher_.match(before.target, after.target);
    if (is_body) match.node = 0;
    out.follow(match);
    if (match.likeness != Likeness::Same)
        out.note_type(ChangeKind::Type, match.likeness, {.type = before.target}, {.type = after.target});
    if (is_body && enters) inspect_tagged(old_target.bare, new_target.bare);
}

void Comparison::inspect_tagged(TypeId before, TypeId after) {
    Inspection& out = inspection_;
    const Type old_type = out.before.graph().type(before);
    const Type new_type = out.after.graph().type(after);
    const bool was_defined = !old_type.has(Flag::Incomplete) && !is_hollow(out.before, old_type, new_type);
    const bool is_defined = !new_type.has(Flag::Incomplete) && !is_hollow(out.after, new_type, old_type);
    if (was_defined != is_defined) {
        out.note(was_defined ? ChangeKind::DefinitionLost : ChangeKind::DefinitionGained, Impact::Unknown);
        if (!old_type.has(Flag::Incomplete) && !new_type.has(Flag::Incomplete))
            out.note_size(old_type.size, new_type.size);
    }
    if (!was_defined || !is_defined) return;
    if (old_type.kind == Kind::Enum) return inspect_enums(out, before, after);
    const auto sort = [](const Type& type) { return type.kind == Kind::Union ? "a union" : "a struct"; };
    out.note_property(sort(old_type), sort(new_type));
    inspect_records(out, before, after);
}

}  // namespace symtype
