#include "code/data_in_code.h"

#include <algorithm>

#include "support/sorting.h"

namespace symtype::code {
namespace {

/// Printable ASCII decodes as x86 code, but no real function is all of it.
bool holds_text(const Image& image, const Routine& routine) {
    constexpr size_t kShortest = 8;
    std::string_view text = as_text(image.code_at(routine.range.start).first(routine.range.size()));
    text = text.substr(0, text.find_last_not_of('\0') + 1);
    return text.size() >= kShortest && std::ranges::all_of(text, [](char letter) {
               return letter == '\n' || (letter >= ' ' && letter <= '~');
           });
}

}  // namespace

DataFinder::DataFinder(const Program& program, std::span<const WalkResult> results, FlowGraph& graph)
    : program_(program), results_(results), graph_(graph) {
    graph_.reset(program, {});
    for (const WalkResult& result : results) {
        read_.insert(read_.end(), result.data_read.begin(), result.data_read.end());
        taken_.insert(taken_.end(), result.taken.begin(), result.taken.end());
    }
    sort_unique(read_);
    sort_unique(taken_);
}

DataSign DataFinder::judge(size_t index) const {
    const Routine& routine = program_.routines[index];
    const WalkResult& result = results_[index];
    const bool is_bare = !routine.sized && routine.symbol != nullptr && routine.symbol->type == STT_NOTYPE;
    const bool is_unsound = !result.problems.empty() && !result.has_return;
    if (is_unsound && holds_text(program_.image, routine)) return DataSign::Text;
    if ((is_unsound || is_bare) && std::ranges::binary_search(read_, routine.range.start))
        return DataSign::ReadAsData;
    return is_bare && !result.has_return && makes_no_function(routine, result) ? DataSign::NoWayOut
                                                                               : DataSign::None;
}

bool DataFinder::makes_no_function(const Routine& routine, const WalkResult& result) const {
    // An entry point may run into the next function on purpose, but not out of the code.
    const bool is_taken = std::ranges::binary_search(taken_, routine.range.start);
    const auto leads_nowhere = [&](const Problem& problem) {
        if (problem.kind == Problem::Kind::FallsThrough)
            return is_taken || program_.routines.at(static_cast<uint64_t>(problem.number)) == nullptr;
        return problem.kind == Problem::Kind::Undecodable || problem.kind == Problem::Kind::EntersData;
    };
    return std::ranges::any_of(result.problems, leads_nowhere) || runs_through_zeros(result);
}

/// Small numbers decode as `add %al, (%rax)` and as `udf`.
bool DataFinder::runs_through_zeros(const WalkResult& result) const {
    if (result.reached.empty()) return false;
    const Range range = result.reached.front();
    if (!program_.image.architecture().is_x86()) {
        const Bytes first = program_.image.code_at(range.start);
        return first.size() >= 4 && first[2] == 0 && first[3] == 0;
    }
    for (uint64_t at = range.start; at < range.end; at += graph_.decode(at).length) {
        if (program_.image.read(at, 2) == 0) return true;
    }
    return false;
}

}  // namespace symtype::code
