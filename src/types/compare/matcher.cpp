#include "types/compare/matcher.h"

#include <algorithm>
#include <bit>

#include "support/error.h"
#include "types/compare/parameter_alignment.h"
#include "types/compare/spelling.h"

namespace symtype {
namespace {

constexpr unsigned kMostDimensions = 32;

void raise(Likeness& likeness, Likeness to) { likeness = std::max(likeness, to); }

bool is_number(const Type& type) { return type.kind == Kind::Integer || type.kind == Kind::Float; }

/// Whether BTF or CTF would write something else in its place.
bool is_exotic(const Type& type) {
    return type.kind == Kind::MemberPointer || (type.kind == Kind::Enum && type.size > 8) ||
           (is_number(type) &&
            (type.has(Flag::Complex) || type.has(Flag::Decimal) || type.size > 16 ||
             !std::has_single_bit(type.size) || (type.kind == Kind::Float && type.size < 4)));
}

/// Whether it is what they write: bytes, or the halves of a complex number.
bool is_stand_in(Side& side, TypeId id) {
    const Type type = side.graph().type(id);
    if (side.vocabulary().source_kinds) return false;
    if (type.kind == Kind::Array) return side.graph().name_of(type.target) == "unsigned char";
    if (type.kind != Kind::Struct || type.named() || type.member_count - 1 > 1) return false;
    std::vector<Member> scratch;
    return side.graph().name(side.graph().members(id, scratch)[0].name) ==
           (type.member_count == 1 ? "bytes" : "real");
}

/// An array of several dimensions as one of a single dimension.
Type flattened(const Side& side, Type array) {
    for (unsigned dimension = 1; dimension < kMostDimensions; ++dimension) {
        const Type inner = side.graph().type(array.target);
        if (inner.kind != Kind::Array || inner.has(Flag::Vector)) break;
        array.size *= inner.size;
        array.target = inner.target;
    }
    return array;
}

std::vector<uint64_t> dimensions_of(const Side& side, Type array) {
    std::vector<uint64_t> counts;
    for (; array.kind == Kind::Array && counts.size() < kMostDimensions;
         array = side.graph().type(array.target))
        counts.push_back(array.size);
    return counts;
}

/// The typedefs on the way to a type, outermost first. A common one is not sought any deeper than this.
boost::container::small_vector<TypeId, 8> typedefs_of(Side& side, TypeId id) {
    constexpr size_t kMost = 16;
    boost::container::small_vector<TypeId, 8> chain;
    for (; id != side.peel(id).core && chain.size() < kMost;
         id = side.peel(side.graph().type(id).target).bare)
        chain.push_back(id);
    return chain;
}

}  // namespace

Matcher::Matcher(Side& before, Side& after, LinkGraph& graph, bool exact)
    : before_(before),
      after_(after),
      graph_(graph),
      exact_(exact),
      first_partners_(before.graph().size()),
      has_partner_(after.graph().size()) {}

Match Matcher::match(TypeId before, TypeId after) {
    Match result = match_unqualified(before, after);
    raise(result.likeness, compare_qualifiers(before, after));
    return result;
}

Match Matcher::match_unqualified(TypeId before, TypeId after) {
    const Pair root{before_.peel(before).bare, after_.peel(after).bare};
    if (const auto [known, is_new] = remember(root); !is_new) return *known;
    for (open(root);;) {
        if (parts_.size() == frames_.back().first_part) {
            const Match result = close();
            if (frames_.empty()) return result;
            absorb(result);
            continue;
        }
        const Pair part = parts_.back();
        parts_.pop_back();
        // Only a corrupt type meets itself on the way down, and then it counts as the same.
        if (const auto [known, is_new] = remember(part); is_new) {
            open(part);
        } else {
            absorb(*known);
        }
    }
}

std::pair<Match*, bool> Matcher::remember(Pair pair) {
    Memo& memo = first_partners_[index_of(pair.before)];
    if (memo.partner == pair.after) [[likely]]
        return {&memo.match, false};
    if (memo.partner == Memo::kFree) {
        memo.partner = pair.after;
        return {&memo.match, true};
    }
    const auto [entry, is_new] = later_partners_.try_emplace({pair.before, pair.after});
    return {&entry->second, is_new};
}

void Matcher::note_passed(TypeId before, TypeId after) {
    if (before_.core_of(before).is_record() && after_.core_of(after).is_record())
        passed_.emplace(before_.peel(before).bare, after_.peel(after).bare);
}

void Matcher::spend(uint64_t steps) {
    repeated_steps_ += steps;
    if (repeated_steps_ > kMaxRepeatedSteps) {
        fail(before_.place(),
             "its types pair up with those of {} in so many ways that the limit of {} steps is passed",
             after_.place(), kMaxRepeatedSteps);
    }
}

void Matcher::open(Pair pair) {
    if (has_partner_[index_of(pair.after)] || first_partners_[index_of(pair.before)].partner != pair.after) {
        constexpr uint64_t kStepsPerPair = 4;
        spend(kStepsPerPair + before_.graph().type(pair.before).member_count +
              after_.graph().type(pair.after).member_count);
    }
    has_partner_[index_of(pair.after)] = true;
    expand(
        frames_.emplace_back(Frame{.pair = pair, .first_part = parts_.size(), .first_link = links_.size()}));
}

void Matcher::absorb(Match part) {
    Frame& frame = frames_.back();
    raise(frame.match.likeness, part.likeness);
    frame.match.by_value = frame.holds_parts && part.by_value;
    if (part.node != 0) links_.push_back({.to = part.node});
}

Match Matcher::close() {
    Frame frame = frames_.back();
    frames_.pop_back();
    const std::span links = std::span(links_).subspan(frame.first_link);
    if (links.size() == 1) {
        frame.match.node = links[0].to;
    } else if (!links.empty()) {
        frame.match.node = graph_.add(LinkGraph::Role::Junction, frame.pair.before, frame.pair.after);
        graph_.set_links(frame.match.node, links);
    }
    links_.resize(frame.first_link);
    return *remember(frame.pair).first = frame.match;
}

void Matcher::add_part(TypeId before, TypeId after) {
    parts_.push_back({before_.peel(before).bare, after_.peel(after).bare});
}

void Matcher::cut(Frame& frame) {
    frame.match.node = graph_.add(LinkGraph::Role::Type, frame.pair.before, frame.pair.after);
    frame.match.by_value = true;
}

Likeness Matcher::compare_qualifiers(TypeId before, TypeId after) {
    const Side::Peeled& old_type = before_.peel(before);
    const Side::Peeled& new_type = after_.peel(after);
    const unsigned visible = both_have_source_kinds() ? ~0U : ~unsigned{Side::kAtomic};
    // What comes from within a typedef is that typedef's change.
    if (((old_type.qualifiers ^ new_type.qualifiers) & visible) == 0 ||
        ((old_type.own_qualifiers ^ new_type.own_qualifiers) & visible) == 0)
        return Likeness::Same;
    // gcc marks a pointer to a function that never returns by qualifying the function.
    const bool is_function = before_.core_of(before).kind == Kind::Prototype;
    return is_function || is_inexpressible({old_type.core, new_type.core}) ? Likeness::Same
                                                                           : Likeness::Requalified;
}

bool Matcher::is_inexpressible(Pair cores) {
    const Type before = before_.graph().type(cores.before);
    const Type after = after_.graph().type(cores.after);
    if (before.kind == Kind::Unknown || after.kind == Kind::Unknown) return true;
    if (before.kind == after.kind) return false;
    // gcc's BTF has void where its CTF has the unknown type.
    if ((before.kind == Kind::Void && before_.vocabulary().may_be_gccs && after.has(Flag::Vector)) ||
        (after.kind == Kind::Void && after_.vocabulary().may_be_gccs && before.has(Flag::Vector)))
        return true;
    const bool old_stands_in = is_stand_in(before_, cores.before);
    const bool new_stands_in = is_stand_in(after_, cores.after);
    return (old_stands_in ? new_stands_in || is_exotic(after) : new_stands_in && is_exotic(before)) &&
           before_.graph().size_of(cores.before) == after_.graph().size_of(cores.after);
}

void Matcher::expand(Frame& frame) {
    const Type before = before_.graph().type(frame.pair.before);
    const Type after = after_.graph().type(frame.pair.after);
    if (before.kind == Kind::Typedef || after.kind == Kind::Typedef)
        return expand_typedefs(frame, before, after);
    if (before.is_pointer() && after.is_pointer()) return expand_pointers(frame, before, after);
    if (before.kind != after.kind && is_inexpressible(frame.pair)) return;
    if (before.is_record() ? after.is_record() : before.kind == Kind::Enum && after.kind == Kind::Enum)
        return expand_tagged(frame, before, after);
    if ((is_number(before) || before.kind == Kind::Enum) && (is_number(after) || after.kind == Kind::Enum))
        return expand_scalars(frame, before, after);
    if (before.kind != after.kind) return raise(frame.match.likeness, Likeness::Different);
    if (before.kind == Kind::Prototype) return expand_prototypes(frame, before, after);
    if (before.kind == Kind::Array) return expand_arrays(frame, before, after);
    if (before.kind != Kind::MemberPointer) return;
    frame.holds_parts = false;
    add_part(before.target, after.target);
}

void Matcher::expand_arrays(Frame& frame, Type before, Type after) {
    if (before.size != after.size && before_.vocabulary().may_be_gccs != after_.vocabulary().may_be_gccs) {
        std::vector<uint64_t> reversed = dimensions_of(before_, before);
        std::ranges::reverse(reversed);
        if (reversed == dimensions_of(after_, after))
            return add_part(flattened(before_, before).target, flattened(after_, after).target);
    }
    // pahole writes int[2][3] as int[6].
    const auto may_be_flattened = [](Side& side, const Type& array) {
        return !side.vocabulary().source_kinds && side.graph().type(array.target).kind != Kind::Array;
    };
    const Type flat_before = may_be_flattened(after_, after) ? flattened(before_, before) : before;
    const Type flat_after = may_be_flattened(before_, before) ? flattened(after_, after) : after;
    // Equal counts need no such excuse, unless the further dimensions are all 1.
    const bool same_rank = (before_.core_of(before.target).kind == Kind::Array) ==
                           (after_.core_of(after.target).kind == Kind::Array);
    if (flat_before.size == flat_after.size && (before.size != after.size || !same_rank))
        std::tie(before, after) = std::tie(flat_before, flat_after);
    if (before.size != after.size ||
        (both_have_source_kinds() && before.has(Flag::Vector) != after.has(Flag::Vector)))
        raise(frame.match.likeness, Likeness::Different);
    add_part(before.target, after.target);
}

void Matcher::expand_pointers(Frame& frame, const Type& before, const Type& after) {
    Likeness& likeness = frame.match.likeness;
    frame.holds_parts = false;
    if (before.kind != after.kind && both_have_source_kinds()) raise(likeness, stored_alike_);
    raise(likeness, compare_qualifiers(before.target, after.target));
    const Side::Peeled& old_target = before_.peel(before.target);
    const Side::Peeled& new_target = after_.peel(after.target);
    // Between two typedefs, the change may be that of the typedef.
    if ((old_target.core == TypeId::Void) != (new_target.core == TypeId::Void) &&
        (old_target.bare == old_target.core || new_target.bare == new_target.core)) {
        if (!is_inexpressible({old_target.core, new_target.core})) raise(likeness, stored_alike_);
        return;
    }
    // A public header may keep a struct opaque as a typedef of void, as glibc's does with _IO_lock_t.
    const bool is_hidden =
        exact_ && (old_target.core == TypeId::Void
                       ? after_.core_of(after.target).is_record()
                       : new_target.core == TypeId::Void && before_.core_of(before.target).is_record());
    if (is_hidden && before_.graph().name_of(old_target.bare) == after_.graph().name_of(new_target.bare))
        return;
    add_part(before.target, after.target);
}

void Matcher::expand_prototypes(Frame& frame, const Type& before, const Type& after) {
    frame.holds_parts = false;
    const Members old_list = before_.graph().members(frame.pair.before, before_scratch_);
    const Members new_list = after_.graph().members(frame.pair.after, after_scratch_);
    const bool same_length = old_list.size() == new_list.size();
    if (!same_length || before.has(Flag::Variadic) != after.has(Flag::Variadic)) {
        // `int f()` says nothing of its parameters.
        const bool unspecified = (old_list.empty() && before.has(Flag::Variadic)) ||
                                 (new_list.empty() && after.has(Flag::Variadic));
        raise(frame.match.likeness, unspecified ? stored_alike_ : Likeness::Different);
    }
    const auto add_passed = [&](TypeId was, TypeId now) {
        note_passed(was, now);
        add_part(was, now);
    };
    if (same_length) {
        for (size_t at = old_list.size(); at-- > 0;) add_passed(old_list[at].type, new_list[at].type);
    } else {
        for (const auto [from, to] : align_parameters(before_, old_list, after_, new_list)) {
            if (from != AlignedPair::kNone && to != AlignedPair::kNone)
                add_passed(old_list[from].type, new_list[to].type);
        }
    }
    add_passed(before.target, after.target);
}

void Matcher::expand_typedefs(Frame& frame, const Type& before, const Type& after) {
    const std::string_view old_name = before_.graph().name(before.name);
    const std::string_view new_name = after_.graph().name(after.name);
    if (before.kind == after.kind && same_name(old_name, new_name)) return cut(frame);
    const Pair cores{before_.peel(frame.pair.before).core, after_.peel(frame.pair.after).core};
    if (old_name == kUnrepresentable || new_name == kUnrepresentable || is_inexpressible(cores)) return;
    if (before.kind == after.kind && is_renamed(old_name, new_name)) return cut(frame);

    // gcc spells a qualified array without the typedef that it came through.
    if (before.kind != Kind::Array && after.kind != Kind::Array)
        raise(frame.match.likeness, Likeness::Respelled);
    const auto old_chain = typedefs_of(before_, frame.pair.before);
    const auto new_chain = typedefs_of(after_, frame.pair.after);
    for (const TypeId old_typedef : old_chain) {
        for (const TypeId new_typedef : new_chain) {
            if (same_name(before_.graph().name_of(old_typedef), after_.graph().name_of(new_typedef)))
                return add_part(old_typedef, new_typedef);
        }
    }
    // A struct without a tag goes by its typedef, and an atomic_t is no later version of a spinlock_t.
    const Type old_core = before_.graph().type(cores.before);
    const Type new_core = after_.graph().type(cores.after);
    if (old_core.is_tagged() && new_core.is_tagged() && (!old_core.named() || !new_core.named())) {
        const auto identity = [](Side& side, const auto& chain, const Type& core) {
            return core.named() || chain.empty() ? side.graph().name(core.name)
                                                 : side.graph().name_of(chain.back());
        };
        const std::string_view was = identity(before_, old_chain, old_core);
        const std::string_view is = identity(after_, new_chain, new_core);
        if (!was.empty() && !is.empty() && was != is && !look_alike(cores) && !is_renamed(was, is))
            return raise(frame.match.likeness, Likeness::Different);
    }
    add_part(cores.before, cores.after);
}

bool Matcher::is_renamed(std::string_view before, std::string_view after) {
    return !exact_ && !before.empty() && !after.empty() && !same_name(before, after) &&
           after_.types_named(before).empty() && before_.types_named(after).empty();
}

bool Matcher::look_alike(Pair pair) {
    const Type before = before_.graph().type(pair.before);
    const Type after = after_.graph().type(pair.after);
    if (before.kind != after.kind || before.size != after.size || before.member_count != after.member_count ||
        before.has(Flag::Incomplete) || after.has(Flag::Incomplete))
        return false;
    spend(before.member_count);
    return std::ranges::equal(
        before_.graph().members(pair.before, before_scratch_),
        after_.graph().members(pair.after, after_scratch_), [&](const Member& one, const Member& other) {
            return (before.is_record() ? one.bit_offset() == other.bit_offset() &&
                                             before_.outline(one.type) == after_.outline(other.type)
                                       : one.value == other.value) &&
                   same_name(before_.graph().name(one.name), after_.graph().name(other.name));
        });
}

void Matcher::expand_tagged(Frame& frame, const Type& before, const Type& after) {
    const std::string_view old_name = before_.graph().name(before.name);
    const std::string_view new_name = after_.graph().name(after.name);
    if (!same_name(old_name, new_name) && !is_renamed(old_name, new_name)) {
        if (before.named() && after.named() && !look_alike(frame.pair))
            return raise(frame.match.likeness, Likeness::Different);
        raise(frame.match.likeness, Likeness::Equivalent);
    }
    if (before.has(Flag::Incomplete) || after.has(Flag::Incomplete))
        return expand_forward(frame, before, after);
    cut(frame);
}

/// A format may cite a forward although it has the definition, as CTF does for a name that has several.
void Matcher::expand_forward(Frame& frame, const Type& before, const Type& after) {
    const auto candidates = [&](Side& side, TypeId id, const Type& type) {
        if (!type.has(Flag::Incomplete)) return Side::Ids{id};
        const std::string_view name = side.graph().name(type.name);
        spend(side.types_named(name).size());
        return side.definitions_of(type.kind, name);
    };
    const Side::Ids olds = candidates(before_, frame.pair.before, before);
    const Side::Ids news = candidates(after_, frame.pair.after, after);
    if (olds.size() == 1 && news.size() == 1) return add_part(olds[0], news[0]);
    if (before.has(Flag::Incomplete) && after.has(Flag::Incomplete)) {
        if (!same_name(before_.graph().name(before.name), after_.graph().name(after.name))) cut(frame);
        return;
    }
    // Nothing tells which definition the second side means, so the first side's must agree with them all.
    if (exact_ && !before.has(Flag::Incomplete) && news.size() > 1) {
        const auto is_alike = [&](TypeId id) { return look_alike({frame.pair.before, id}); };
        if (!std::ranges::all_of(news, is_alike)) return cut(frame);
        for (const TypeId id : news) add_part(frame.pair.before, id);
        return;
    }
    for (const TypeId old_id : olds) {
        for (const TypeId new_id : news) {
            if (!look_alike({old_id, new_id})) continue;
            if (exact_) add_part(old_id, new_id);
            return;
        }
    }
    // None of the second side's definitions is like the first side's.
    if (exact_ && !olds.empty() && !news.empty()) return add_part(olds[0], news[0]);
    cut(frame);
}

void Matcher::expand_scalars(Frame& frame, const Type& before, const Type& after) {
    const std::string_view old_name = before_.graph().name(before.name);
    const std::string_view new_name = after_.graph().name(after.name);

    const auto agree = [&](Flag flag) { return before.has(flag) == after.has(flag); };
    const bool same_size = before.size == after.size;
    Likeness& likeness = frame.match.likeness;
    if (before.kind == Kind::Enum || after.kind == Kind::Enum) {
        const bool fits =
            same_size && before.kind != Kind::Float && after.kind != Kind::Float && agree(Flag::Boolean);
        return raise(likeness, fits ? stored_alike_ : Likeness::Different);
    }
    // clang calls every complex type "complex", and in gcc's BTF only the name tells.
    if (before.kind == after.kind && (before.has(Flag::Complex) || old_name.starts_with("complex")) &&
        (after.has(Flag::Complex) || new_name.starts_with("complex")))
        return raise(likeness, same_size ? Likeness::Same : Likeness::Different);
    if (old_name == new_name || canonical_name(old_name) == canonical_name(new_name)) {
        // `char` itself has changed, and not each of its users. Early BTF has floats as integers.
        if (!same_size || (before.kind == after.kind && !agree(Flag::Signed) && !before.has(Flag::Boolean) &&
                           !after.has(Flag::Boolean)))
            cut(frame);
        return;
    }
    // Floats of 16 bytes come in several formats.
    const bool fits = same_size && before.kind == after.kind && agree(Flag::Signed) && agree(Flag::Boolean) &&
                      agree(Flag::Complex) && agree(Flag::Decimal) &&
                      (before.kind != Kind::Float || before.size <= 8);
    raise(likeness, fits ? stored_alike_ : Likeness::Different);
}

}  // namespace symtype
