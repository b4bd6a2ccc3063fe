#include "types/compare/parameter_alignment.h"

#include <algorithm>

namespace symtype {
namespace {

/// Longer lists are paired by position, since the table is quadratic.
constexpr size_t kMaxAligned = 64;

struct Traits {
    uint64_t outline;
    uint64_t exact_outline;
    std::string_view name;
};

std::vector<Traits> traits_of(Side& side, Members parameters) {
    std::vector<Traits> traits;
    for (const Member& parameter : parameters)
        traits.push_back({side.outline(parameter.type), side.outline(parameter.type, true),
                          side.graph().name(parameter.name)});
    return traits;
}

/// Any pair is worth a little, so that a parameter that changed entirely is not a removal and an addition.
uint32_t worth_of(const Traits& before, const Traits& after) {
    return 1U + (before.outline == after.outline ? 3U : 0U) +
           (before.exact_outline == after.exact_outline ? 1U : 0U) +
           (!before.name.empty() && before.name == after.name ? 6U : 0U);
}

}  // namespace

std::vector<AlignedPair> align_parameters(Side& before, Members old_list, Side& after, Members new_list) {
    constexpr uint32_t kNone = AlignedPair::kNone;
    const size_t rows = old_list.size();
    const size_t columns = new_list.size();
    std::vector<AlignedPair> pairs;
    if (std::max(rows, columns) > kMaxAligned) {
        for (uint32_t at = 0; at < std::max(rows, columns); ++at)
            pairs.push_back({at < rows ? at : kNone, at < columns ? at : kNone});
        return pairs;
    }
    const std::vector<Traits> olds = traits_of(before, old_list);
    const std::vector<Traits> news = traits_of(after, new_list);
    // The most that the lists from these positions on are worth.
    std::vector<uint32_t> table((rows + 1) * (columns + 1));
    const auto best = [&](size_t row, size_t column) -> uint32_t& {
        return table[row * (columns + 1) + column];
    };
    const auto if_paired = [&](size_t row, size_t column) {
        return best(row + 1, column + 1) + worth_of(olds[row], news[column]);
    };
    for (size_t row = rows; row-- > 0;) {
        for (size_t column = columns; column-- > 0;)
            best(row, column) =
                std::max({if_paired(row, column), best(row + 1, column), best(row, column + 1)});
    }
    for (uint32_t row = 0, column = 0; row < rows || column < columns;) {
        if (row < rows && column < columns && best(row, column) == if_paired(row, column)) {
            pairs.push_back({row++, column++});
        } else if (row < rows && (column == columns || best(row, column) == best(row + 1, column))) {
            pairs.push_back({row++, kNone});
        } else {
            pairs.push_back({kNone, column++});
        }
    }
    return pairs;
}

}  // namespace symtype
