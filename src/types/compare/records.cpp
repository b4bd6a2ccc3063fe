// Members are paired by name. Of those left over, one that has the place and type of another was probably
// renamed, and one whose name turns up within a nested struct has moved there. Of the pairs, the longest run
// that keeps its order has merely shifted, and the rest have moved.

#include <algorithm>
#include <fmt/format.h>

#include "types/compare/inspection.h"
#include "types/compare/spelling.h"
#include "types/query/layout.h"

namespace symtype {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

struct Entry {
    Field field;
    std::string_view name;
    uint32_t partner = kNone;
    bool out_of_order = false;
    /// For one without a partner: where it is on the other side, within a nested struct.
    std::unique_ptr<Change::Part> nested_place;
    /// How many of its own members stand outside of it on the other side, at the same offsets.
    uint32_t unwrapped = 0;
};

using symtype::part_of;
Change::Part part_of(const Entry& entry) { return part_of(entry.field, entry.name); }

std::vector<Entry> entries_of(Side& side, TypeId record) {
    const std::vector<Field> fields = side.fields_of(record);
    std::vector<Entry> entries;
    entries.reserve(fields.size());
    for (const Field& field : fields) entries.push_back({field, side.name_of(field)});
    return entries;
}

/// A member of a member, at any depth.
struct NestedField {
    Field field;
    std::string path;
    uint32_t outermost = 0;
};

/// Those of the wanted names, the shallowest first. It is only for hints, so it may give up.
std::vector<NestedField> nested_fields(Side& side, const std::vector<Entry>& entries, const auto& wanted,
                                       Matcher& matcher) {
    constexpr size_t kMostRecords = 256;
    std::vector<NestedField> records;
    for (uint32_t at = 0; at < entries.size() && records.size() < kMostRecords; ++at) {
        if (entries[at].field.is_record)
            records.push_back({entries[at].field, std::string(entries[at].name), at});
    }
    std::vector<NestedField> found;
    for (size_t at = 0; at < records.size(); ++at) {
        const NestedField holder = records[at];
        const std::vector<Field> fields = side.fields_of(holder.field.unqualified);
        matcher.spend(fields.size() / 4);
        for (Field field : fields) {
            field.bit_offset += holder.field.bit_offset;
            const std::string_view name = side.name_of(field);
            if (wanted.contains(name))
                found.push_back({field, extend_path(holder.path, name), holder.outermost});
            if (field.is_record && records.size() < kMostRecords)
                records.push_back({field, extend_path(holder.path, name), holder.outermost});
        }
    }
    return found;
}

/// Whether a narrow bit-field of this integer or enum type is read as signed. Formats disagree on an enum's
/// flag, so its values decide, unless `trusts_flag`.
bool extends_sign(Side& side, TypeId id, bool trusts_flag) {
    const Type type = side.core_of(id);
    if (type.kind != Kind::Enum || (trusts_flag && type.has(Flag::Signed))) return type.has(Flag::Signed);
    std::vector<Member> scratch;
    return std::ranges::any_of(side.graph().members(side.peel(id).core, scratch),
                               [](const Member& enumerator) { return enumerator.value > INT32_MAX; });
}

class RecordComparison {
public:
    RecordComparison(Inspection& out, TypeId before, TypeId after)
        : out_(out), olds_(entries_of(out.before, before)), news_(entries_of(out.after, after)) {
        const Type old_type = out.before.graph().type(before);
        const Type new_type = out.after.graph().type(after);
        // Any number of structs may share one anonymous member.
        out.matcher.spend(olds_.size() - std::min<size_t>(olds_.size(), old_type.member_count));
        out.matcher.spend(news_.size() - std::min<size_t>(news_.size(), new_type.member_count));
        out.note_size(old_type.size, new_type.size);
        layout_changed_ = old_type.size != new_type.size;
        if (std::ranges::any_of(olds_, [](const Entry& entry) {
                return entry.field.is_base_class || is_table_pointer(entry.name);
            })) {
            shared_from_ = 0;
            for (const Entry& entry : olds_) shared_from_ = std::max(shared_from_, entry.field.bit_end());
            shared_from_ = (shared_from_ + 7) / 8 * 8;
        }
    }

    void run() {
        const auto same_names = [](const Entry& one, const Entry& other) { return one.name == other.name; };
        if (std::ranges::equal(olds_, news_, same_names)) {
            for (uint32_t at = 0; at < olds_.size(); ++at) pair(at, at);
        } else {
            pair_by_name();
            pair_renamed();
            find_nested(out_.before, olds_, out_.after, news_);
            find_nested(out_.after, news_, out_.before, olds_);
            mark_out_of_order();
        }
        for (const Entry& now : news_)
            layout_changed_ |=
                now.partner != kNone && olds_[now.partner].field.bit_offset != now.field.bit_offset;
        report();
    }

private:
    void pair(uint32_t from, uint32_t to) {
        olds_[from].partner = to;
        news_[to].partner = from;
    }

    void pair_by_name() {
        const auto key_of = [](const Entry& entry) {
            return has_other_spellings(entry.name) ? hash_text(canonical_name(entry.name))
                                                   : hash_text(entry.name);
        };
        // Rust and C++ may repeat a name, so each leads to a list.
        boost::unordered_flat_map<uint64_t, uint32_t> first(news_.size());
        std::vector<uint32_t> next(news_.size());
        for (auto at = static_cast<uint32_t>(news_.size()); at-- > 0;)
            next[at] = std::exchange(first.try_emplace(key_of(news_[at]), kNone).first->second, at);
        for (uint32_t at = 0; at < olds_.size(); ++at) {
            const auto found = first.find(key_of(olds_[at]));
            if (found != first.end() && found->second != kNone)
                pair(at, std::exchange(found->second, next[found->second]));
        }
    }

    /// Seeks the members that only `side` has within the structs that `other_side` holds.
    void find_nested(Side& side, std::vector<Entry>& entries, Side& other_side, std::vector<Entry>& others) {
        boost::unordered_flat_map<std::string_view, Entry*, TextHash> wanted;
        for (Entry& entry : entries) {
            if (entry.partner == kNone) wanted.try_emplace(entry.name, &entry);
        }
        if (wanted.empty()) return;
        const std::vector<NestedField> candidates = nested_fields(other_side, others, wanted, out_.matcher);
        if (candidates.empty()) return;
        // A namesake that was in there all along is another member.
        std::vector<std::string> settled;
        for (NestedField& field : nested_fields(side, entries, wanted, out_.matcher))
            settled.push_back(std::move(field.path));
        std::ranges::sort(settled);
        for (const NestedField& candidate : candidates) {
            Entry& entry = *wanted.at(other_side.name_of(candidate.field));
            if (entry.nested_place || std::ranges::binary_search(settled, candidate.path) ||
                side.outline(entry.field.type) != other_side.outline(candidate.field.type))
                continue;
            entry.nested_place = std::make_unique<Change::Part>(part_of(candidate.field, candidate.path));
            if (entry.field.bit_offset == candidate.field.bit_offset) ++others[candidate.outermost].unwrapped;
        }
    }

    void pair_renamed() {
        const auto key_of = [](Side& side, const Field& field, uint64_t bit_offset) {
            return hash_step(field.name == NameId::None ? 0 : side.outline(field.type), bit_offset,
                             field.bit_size);
        };
        boost::unordered_flat_map<uint64_t, uint32_t> added;
        for (uint32_t at = 0; at < news_.size(); ++at) {
            if (news_[at].partner == kNone)
                added.try_emplace(key_of(out_.after, news_[at].field, news_[at].field.bit_offset), at);
        }
        uint64_t shift = 0;  // of the latest member that has a partner
        for (uint32_t at = 0; at < olds_.size() && !added.empty(); ++at) {
            const Field& field = olds_[at].field;
            if (olds_[at].partner != kNone) {
                shift = news_[olds_[at].partner].field.bit_offset - field.bit_offset;
                continue;
            }
            const auto found = added.find(key_of(out_.before, field, field.bit_offset + shift));
            if (found == added.end()) continue;
            pair(at, found->second);
            added.erase(found);
        }
    }

    /// Marks all but a longest increasing subsequence.
    void mark_out_of_order() {
        std::vector<uint32_t> ends;  // by length: the entry that ends such a subsequence lowest
        std::vector<uint32_t> previous(news_.size(), kNone);
        for (uint32_t at = 0; at < news_.size(); ++at) {
            if (news_[at].partner == kNone) continue;
            news_[at].out_of_order = true;
            const auto place = std::ranges::lower_bound(ends, news_[at].partner, {},
                                                        [&](uint32_t end) { return news_[end].partner; });
            if (place != ends.begin()) previous[at] = place[-1];
            (place == ends.end() ? ends.emplace_back() : *place) = at;
        }
        for (uint32_t at = ends.empty() ? kNone : ends.back(); at != kNone; at = previous[at])
            news_[at].out_of_order = false;
    }

    /// In the new order, with each member that is gone where it used to be.
    void report() {
        uint32_t next_old = 0;
        const auto report_old_before = [&](uint32_t end) {
            for (; next_old < end; ++next_old) {
                if (olds_[next_old].partner == kNone) report_old(olds_[next_old]);
            }
        };
        for (uint32_t at = 0, kept = 0; at < news_.size(); ++at) {
            for (kept = std::max(kept, at); kept < news_.size(); ++kept) {
                if (news_[kept].partner != kNone && !news_[kept].out_of_order) break;
            }
            report_old_before(kept < news_.size() ? news_[kept].partner
                                                  : static_cast<uint32_t>(olds_.size()));
            if (news_[at].partner != kNone) {
                report_pair(olds_[news_[at].partner], news_[at]);
            } else if (news_[at].nested_place) {
                report_nesting(ChangeKind::MemberUnnested, *news_[at].nested_place, part_of(news_[at]));
            } else {
                const bool breaks = layout_changed_ || news_[at].field.bit_end() > shared_from_;
                out_.note(ChangeKind::MemberAdded, breaks ? Impact::Breaking : Impact::Compatible, {},
                          part_of(news_[at]));
            }
        }
        report_old_before(static_cast<uint32_t>(olds_.size()));
    }

    void report_old(const Entry& was) {
        if (was.nested_place)
            return report_nesting(ChangeKind::MemberNested, part_of(was), *was.nested_place);
        const bool was_only_wrapper =
            was.unwrapped != 0 && was.unwrapped == out_.before.fields_of(was.field.unqualified).size();
        out_.note(ChangeKind::MemberRemoved, was_only_wrapper ? Impact::Compatible : Impact::Breaking,
                  part_of(was));
    }

    void report_nesting(ChangeKind kind, const Change::Part& was, const Change::Part& now) {
        const Match match = out_.matcher.match(was.type, now.type);
        out_.follow(match);
        const bool in_place =
            was.number == now.number && was.bit_size == now.bit_size && match.likeness != Likeness::Different;
        out_.note(kind, in_place ? Impact::Compatible : Impact::Breaking, was, now);
    }

    /// A bit-field's declared type matters only for its sign.
    bool are_equivalent_bit_fields(const Field& was, const Field& now) {
        const Type old_type = out_.before.core_of(was.type);
        const Type new_type = out_.after.core_of(now.type);
        return was.is_bit_field && now.is_bit_field && old_type.kind == Kind::Integer &&
               new_type.kind == Kind::Integer && old_type.has(Flag::Signed) == new_type.has(Flag::Signed);
    }

    /// An enum's sign shows only in a bit-field, where it decides what the upper half of the values read as.
    void report_enum_sign(const Entry& was, const Entry& now) {
        if (!was.field.is_bit_field || !now.field.is_bit_field || was.field.bit_size >= 32) return;
        const Type old_type = out_.before.core_of(was.field.type);
        const Type new_type = out_.after.core_of(now.field.type);
        if (old_type.kind != Kind::Enum && new_type.kind != Kind::Enum) return;
        out_.matcher.spend((uint64_t{old_type.member_count} + new_type.member_count) / 16);
        const auto sign = [&](Side& side, const Field& field) {
            return extends_sign(side, field.type,
                                old_type.kind != new_type.kind && side.vocabulary().source_kinds)
                       ? "signed"
                       : "unsigned";
        };
        const std::string_view old_sign = sign(out_.before, was.field);
        const std::string_view new_sign = sign(out_.after, now.field);
        if (old_sign != new_sign)
            out_.note_property(fmt::format("{} in bit-field {}", old_sign, was.name), new_sign);
    }

    void report_pair(const Entry& was, const Entry& now) {
        Match match =
            is_table_pointer(now.name) ? Match{} : out_.matcher.match(was.field.type, now.field.type);
        const bool bears_layout = match.by_value;
        match.by_value &= !any_shifted_;
        out_.follow(match, now.field.name);
        if (match.likeness == Likeness::Different && are_equivalent_bit_fields(was.field, now.field))
            match.likeness = Likeness::Equivalent;

        if (now.field.name != NameId::None && !same_name(was.name, now.name))
            out_.note(ChangeKind::MemberRenamed, Impact::Compatible, part_of(was), part_of(now));
        if (match.likeness != Likeness::Same)
            out_.note_type(ChangeKind::MemberType, match.likeness, part_of(was), part_of(now));
        if (match.likeness != Likeness::Different) report_enum_sign(was, now);
        if (was.field.bit_size != now.field.bit_size) {
            if (was.field.is_bit_field || now.field.is_bit_field) {
                out_.note(ChangeKind::MemberWidth, Impact::Breaking, part_of(was), part_of(now));
            } else if (bears_layout && layout_changed_ && match.likeness != Likeness::Different &&
                       was.field.bit_size != 0 && now.field.bit_size != 0) {
                out_.note(ChangeKind::MemberSize, Impact::Breaking, part_of(was), part_of(now));
            }
        }
        const bool moved = was.field.bit_offset != now.field.bit_offset;
        if (moved && now.out_of_order) {
            out_.note(ChangeKind::MemberMoved, Impact::Breaking, part_of(was), part_of(now));
        } else if (moved) {
            out_.note_shift(ChangeKind::MembersShifted, in_run_, part_of(was), part_of(now));
        }
        in_run_ = moved;
        any_shifted_ |= moved;
    }

    Inspection& out_;
    std::vector<Entry> olds_;
    std::vector<Entry> news_;
    /// The bit from which a derived C++ class may have put its own members into the padding.
    uint64_t shared_from_ = UINT64_MAX;
    bool layout_changed_ = false;
    bool any_shifted_ = false;
    bool in_run_ = false;
};

}  // namespace

void inspect_records(Inspection& out, TypeId before, TypeId after) {
    RecordComparison(out, before, after).run();
}

}  // namespace symtype
