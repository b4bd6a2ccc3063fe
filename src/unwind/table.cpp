#include "unwind/table.h"

#include <algorithm>

namespace symtype::unwind {
namespace {

using code::Frame;
using code::Location;
using code::Range;

/// A frame that is right for the callers of both, if there is one.
std::optional<Frame> reconcile(Frame first, const Frame& second) {
    if (first.cfa != second.cfa || first.outermost != second.outermost ||
        first.signing_key != second.signing_key)
        return std::nullopt;
    for (Location& location : first.saved) {
        const Location* other = second.find(location.reg);
        if (other == nullptr || *other != location) location = {location.reg};
    }
    for (const Location& location : second.saved) {
        if (first.find(location.reg) == nullptr) first.saved.push_back({location.reg});
    }
    std::ranges::sort(first.saved, {}, &Location::reg);
    return first;
}

void append(UnwindTable& table, const code::Routines& routines, Range range, const Frame& frame) {
    const bool continues = !table.runs.empty() && table.runs.back().range().end == range.start &&
                           routines.at(range.start) == nullptr;
    std::vector<Row>& rows = (continues ? table.runs.back() : table.runs.emplace_back()).rows;
    if (continues && rows.back().frame == frame) {
        rows.back().range.end = range.end;
    } else {
        rows.push_back({range, frame});
    }
}

void merge_ranges(std::vector<Range>& ranges) {
    std::ranges::sort(ranges, {}, &Range::start);
    std::vector<Range> merged;
    for (const Range& range : ranges) {
        if (merged.empty() || merged.back().end < range.start) merged.push_back(range);
        merged.back().end = std::max(merged.back().end, range.end);
    }
    ranges = std::move(merged);
}

}  // namespace

bool UnwindTable::touches_unknown(Range range) const {
    const auto next = std::ranges::upper_bound(unknown, range.start, {}, &Range::end);
    return next != unknown.end() && next->start < range.end;
}

UnwindTable make_table(const Survey& survey) {
    UnwindTable table;
    const code::Routines& routines = survey.routines();
    std::vector<const Row*> rows;
    std::vector<uint64_t> starts;
    for (size_t index = 0; index < routines.size(); ++index) {
        starts.push_back(routines[index].range.start);
        if (survey.is_understood(index)) {
            for (const Row& row : survey.record(index).rows) rows.push_back(&row);
        } else if (survey.analysis().stands_alone(index)) {
            std::ranges::copy(survey.analysis().result(index).reached, std::back_inserter(table.unknown));
            if (routines[index].sized) table.unknown.push_back(routines[index].range);
        }
    }
    std::ranges::sort(starts);
    std::ranges::stable_sort(rows, {}, [](const Row* row) { return row->range.start; });

    // Routines may share code, so this sweeps over all rows that hold each address.
    std::vector<const Row*> active;
    uint64_t at = 0;
    for (auto next = rows.begin(); next != rows.end() || !active.empty();) {
        if (active.empty()) at = (*next)->range.start;
        for (; next != rows.end() && (*next)->range.start == at; ++next) active.push_back(*next);
        uint64_t end = next == rows.end() ? UINT64_MAX : (*next)->range.start;
        if (const auto start = std::ranges::upper_bound(starts, at); start != starts.end())
            end = std::min(end, *start);
        std::optional<Frame> frame = active.front()->frame;
        for (const Row* row : active) {
            end = std::min(end, row->range.end);
            if (frame && row->frame != *frame) frame = reconcile(*frame, row->frame);
        }
        if (frame) {
            append(table, routines, {at, end}, *frame);
        } else {
            if (table.disputed.empty() || table.unknown.back().end != at) table.disputed.push_back(at);
            table.unknown.push_back({at, end});
        }
        at = end;
        std::erase_if(active, [&](const Row* row) { return row->range.end == at; });
    }
    merge_ranges(table.unknown);
    return table;
}

}  // namespace symtype::unwind
