#include <algorithm>

#include "types/compare/inspection.h"

namespace symtype {
namespace {

struct Enumerator {
    static constexpr uint32_t kNone = UINT32_MAX;

    std::string_view name;
    uint64_t value = 0;
    bool is_negative = false;
    uint32_t partner = kNone;

    [[nodiscard]] Change::Part part() const {
        return {.name = std::string(name), .number = value, .is_negative = is_negative};
    }
    [[nodiscard]] bool fits_int() const {
        return is_negative ? static_cast<int64_t>(value) >= INT32_MIN : value <= INT32_MAX;
    }
};

std::vector<Enumerator> enumerators_of(const Side& side, TypeId id, std::vector<Member>& scratch) {
    const bool is_signed = side.graph().type(id).has(Flag::Signed);
    const Members members = side.graph().members(id, scratch);
    std::vector<Enumerator> list;
    list.reserve(members.size());
    for (const Member& member : members)
        list.push_back({side.graph().name(member.name), member.value, is_signed && member.value >> 63 != 0});
    return list;
}

class EnumComparison {
public:
    EnumComparison(Inspection& out, TypeId before, TypeId after)
        : out_(out),
          olds_(enumerators_of(out.before, before, out.before_scratch)),
          news_(enumerators_of(out.after, after, out.after_scratch)) {
        const uint64_t old_size = out.before.graph().type(before).size;
        const uint64_t new_size = out.after.graph().type(after).size;
        out.note_size(old_size, new_size);
        // Formats disagree on an enum's sign, so only the bits that both sides store are compared.
        const uint64_t bytes = std::max(old_size, new_size);
        const bool cut_short =
            old_size == new_size && (may_be_cut(out.before, olds_) != may_be_cut(out.after, news_));
        if (bytes <= 4 || cut_short) mask_ = UINT32_MAX >> (bytes == 1 ? 24 : bytes == 2 ? 16 : 0);
    }

    void run() {
        const auto same = [&](const Enumerator& one, const Enumerator& other) {
            return same_value(one, other) && one.name == other.name;
        };
        if (std::ranges::equal(olds_, news_, same)) return;
        pair_by_name();
        // Where a format leaves out wide values, their absence says nothing.
        const bool one_may_be_gccs =
            out_.before.vocabulary().may_be_gccs != out_.after.vocabulary().may_be_gccs;
        const auto lists_wide = [&](const Side& side, const std::vector<Enumerator>& list) {
            return side.vocabulary().wide_enumerators &&
                   !(one_may_be_gccs && side.vocabulary().may_be_gccs && may_be_cut(side, list));
        };
        const bool old_lists_wide = lists_wide(out_.before, olds_);
        const bool new_lists_wide = lists_wide(out_.after, news_);
        const auto is_missed = [](const Enumerator& enumerator, bool other_lists_wide) {
            return enumerator.partner == Enumerator::kNone && (enumerator.fits_int() || other_lists_wide);
        };
        boost::unordered_flat_map<uint64_t, uint32_t> added_by_value;
        for (uint32_t at = 0; at < news_.size(); ++at) {
            if (is_missed(news_[at], old_lists_wide)) added_by_value.try_emplace(news_[at].value & mask_, at);
        }
        for (uint32_t at = 0; at < olds_.size(); ++at) {
            if (!is_missed(olds_[at], new_lists_wide)) continue;
            if (const auto found = added_by_value.find(olds_[at].value & mask_);
                found != added_by_value.end()) {
                pair(at, found->second);
                added_by_value.erase(found);
            } else {
                out_.note(ChangeKind::EnumeratorRemoved, Impact::Breaking, olds_[at].part());
            }
        }
        bool in_run = false;
        for (const Enumerator& now : news_) {
            if (is_missed(now, old_lists_wide))
                out_.note(ChangeKind::EnumeratorAdded, Impact::Compatible, {}, now.part());
            if (now.partner == Enumerator::kNone) continue;
            const Enumerator& was = olds_[now.partner];
            const bool moved = !same_value(was, now);
            if (was.name != now.name)
                out_.note(ChangeKind::EnumeratorRenamed, Impact::Compatible, was.part(), now.part());
            if (moved) out_.note_shift(ChangeKind::EnumeratorsShifted, in_run, was.part(), now.part());
            in_run = moved;
        }
        for (Change& change : out_.changes) {
            if (change.kind == ChangeKind::EnumeratorsShifted && change.run_length == 1)
                change.kind = ChangeKind::EnumeratorValue;
        }
    }

private:
    /// BTF from before its 64-bit enums keeps only the low half of each value.
    static bool may_be_cut(const Side& side, const std::vector<Enumerator>& list) {
        return !side.vocabulary().source_kinds && std::ranges::all_of(list, [](const Enumerator& enumerator) {
            return enumerator.fits_int() || enumerator.value <= UINT32_MAX;
        });
    }

    [[nodiscard]] bool same_value(const Enumerator& one, const Enumerator& other) const {
        return ((one.value ^ other.value) & mask_) == 0;
    }

    void pair(uint32_t from, uint32_t to) {
        olds_[from].partner = to;
        news_[to].partner = from;
    }

    void pair_by_name() {
        boost::unordered_flat_map<std::string_view, uint32_t, TextHash> by_name(news_.size());
        for (uint32_t at = 0; at < news_.size(); ++at) by_name.try_emplace(news_[at].name, at);
        for (uint32_t at = 0; at < olds_.size(); ++at) {
            const auto found = by_name.find(olds_[at].name);
            if (found != by_name.end() && news_[found->second].partner == Enumerator::kNone)
                pair(at, found->second);
        }
    }

    Inspection& out_;
    std::vector<Enumerator> olds_;
    std::vector<Enumerator> news_;
    uint64_t mask_ = UINT64_MAX;
};

}  // namespace

void inspect_enums(Inspection& out, TypeId before, TypeId after) { EnumComparison(out, before, after).run(); }

}  // namespace symtype
