#include "code/analysis.h"

#include <numeric>

#include "support/parallel.h"
#include "support/sorting.h"

namespace symtype::code {
namespace {

/// How deep a private calling convention is followed through nested calls.
constexpr unsigned kMaxRefinements = 8;
constexpr uint64_t kMaxWalksPerByte = 4;
constexpr size_t kRoutinesWorthAThread = 256;

}  // namespace

Analysis::Analysis(const Image& image, const Facts& facts, std::span<Walker> walkers, Client client)
    : image_(image),
      facts_(facts),
      walkers_(walkers),
      client_(std::move(client)),
      routines_(image, facts),
      results_(routines_.size()),
      callers_(routines_.size()) {
    std::vector<uint32_t> all(routines_.size());
    std::iota(all.begin(), all.end(), 0);
    walk(std::move(all));
    refine();
    const size_t before = routines_.size();
    find_strays();
    if (routines_.size() != before) refine();
    settle();
}

void Analysis::add(const Routine& routine) {
    routines_.add(routine);
    results_.emplace_back();
    callers_.emplace_back();
}

/// Walks some routines, and then all new ones that they call.
void Analysis::walk(std::vector<uint32_t> batch) {
    for (; !batch.empty(); batch = add_callees(batch)) {
        client_.resize(routines_.size());
        const Program shared = program();
        const size_t threads = batch.size() < kRoutinesWorthAThread ? 1 : walkers_.size();
        parallel_for(batch.size(), static_cast<unsigned>(threads), [&](size_t position, unsigned worker) {
            const uint32_t index = batch[position];
            if (routines_[index].kind == Routine::Kind::Part) return;
            results_[index] = walkers_[worker].walk(shared, routines_[index]);
            count_work(walkers_[worker]);
            client_.observe(index, walkers_[worker]);
        });
    }
}

/// Routines that overlap, or that all jump into the same code, would take quadratic time.
void Analysis::count_work(Walker& walker) {
    const uint64_t limit = FlowGraph::kMaxNodes + kMaxWalksPerByte * image_.elf().image().size();
    if ((instructions_walked_ += walker.graph().size()) > limit) {
        fail(image_.elf().name(),
             "its functions share so much code that they pass the limit of {} instructions", limit);
    }
}

std::vector<uint32_t> Analysis::add_callees(std::span<const uint32_t> batch) {
    std::vector<uint32_t> added;
    for (const uint32_t caller : batch) {
        for (size_t i = 0; i < results_[caller].callees.size(); ++i) {
            const uint64_t address = results_[caller].callees[i];
            if (routines_.at(address) == nullptr) {
                if (routines_.data_around(address) != nullptr) continue;
                added.push_back(static_cast<uint32_t>(routines_.size()));
                add(routines_.make(address, Routine::Kind::Subroutine));
            }
            callers_[routines_.index_at(address)].push_back(caller);
        }
    }
    return added;
}

/// Returns the routines whose walk might go differently with the new summaries.
std::vector<uint32_t> Analysis::update_summaries() {
    const Architecture& architecture = image_.architecture();
    std::vector<Summary> fresh(routines_.size());
    std::vector<uint32_t> work(routines_.size());
    std::iota(work.begin(), work.end(), 0);
    for (const uint32_t index : work) {
        const WalkResult& result = results_[index];
        const Routine& routine = routines_[index];
        const bool is_whole = routine.kind != Routine::Kind::Part && routine.kind != Routine::Kind::Special &&
                              std::ranges::none_of(result.problems, &Problem::spoils_frames);
        fresh[index] = {result.has_return,
                        architecture.scratch() & (is_whole ? result.written : ~RegisterSet{0})};
        if (routine.is_private()) fresh[index].clobbers |= result.broken;
    }
    while (!work.empty()) {
        const uint32_t callee = work.back();
        work.pop_back();
        for (const uint32_t caller : callers_[callee]) {
            const RegisterSet more =
                fresh[callee].clobbers & architecture.scratch() & ~fresh[caller].clobbers;
            fresh[caller].clobbers |= more;
            if (more != 0) work.push_back(caller);
        }
    }
    for (uint32_t callee = 0; callee < fresh.size(); ++callee) {
        const RegisterSet before =
            callee < summaries_.size() ? summaries_[callee].clobbers : architecture.scratch();
        const RegisterSet difference = before ^ fresh[callee].clobbers;
        for (const uint32_t caller : callers_[callee]) {
            // Knowing that a scratch register survives helps only a walk that got into trouble.
            if ((difference & (results_[caller].problems.empty() ? architecture.callee_saved : difference)) !=
                0)
                work.push_back(caller);
        }
    }
    summaries_ = std::move(fresh);
    return work;
}

void Analysis::refine() {
    for (unsigned round = 0; round < kMaxRefinements; ++round) {
        std::vector<uint32_t> again = update_summaries();
        for (const WalkResult& result : results_) {
            for (const Range& table : result.tables) data_starts_.push_back(table.start);
            std::ranges::copy(result.data_taken, std::back_inserter(data_starts_));
        }
        sort_unique(data_starts_);
        for (uint32_t index = 0; index < results_.size(); ++index) {
            const auto overruns = [&](const Range& table) {
                const auto next = std::ranges::upper_bound(data_starts_, table.start);
                return next != data_starts_.end() && *next < table.end;
            };
            if (std::ranges::any_of(results_[index].tables, overruns)) again.push_back(index);
        }
        if (again.empty()) return;
        sort_unique(again);
        walk(std::move(again));
    }
}

/// Looks for functions in the bytes that no symbol covers and no walk reached.
void Analysis::find_strays() {
    std::vector<Range> known;
    std::vector<uint64_t> data;
    std::vector<uint64_t> starts;
    for (size_t index = 0; index < routines_.size(); ++index) {
        const WalkResult& result = results_[index];
        if (routines_[index].sized) known.push_back(routines_[index].range);
        known.insert(known.end(), result.reached.begin(), result.reached.end());
        known.insert(known.end(), result.tables.begin(), result.tables.end());
        data.insert(data.end(), result.data_read.begin(), result.data_read.end());
        starts.insert(starts.end(), result.taken.begin(), result.taken.end());
    }
    for (const object::Symbol& symbol : image_.symbols()) {
        if (symbol.type == STT_OBJECT && symbol.in_section())
            known.push_back({symbol.address, symbol.address + symbol.size});
    }
    for (const object::Symbol* label : routines_.labels()) starts.push_back(label->address);
    std::ranges::copy(image_.pointed_at({0, UINT64_MAX}), std::back_inserter(starts));
    sort_unique(data);
    sort_unique(starts);
    std::ranges::sort(known, {}, &Range::start);

    const auto first_new = static_cast<uint32_t>(routines_.size());
    auto next = known.begin();
    uint64_t at = 0;
    for (const Image::Region& region : image_.regions()) {
        if (!region.is_code) continue;
        at = region.range().start;
        for (; next != known.end() && next->start < region.range().end; ++next) {
            if (at < next->start) search_gap({at, next->start}, data, starts);
            if (region.range().contains(next->start)) at = std::max(at, next->end);
        }
        if (at < region.range().end) search_gap({at, region.range().end}, data, starts);
    }
    std::vector<uint32_t> found(routines_.size() - first_new);
    std::iota(found.begin(), found.end(), first_new);
    walk(std::move(found));
}

void Analysis::search_gap(Range gap, std::span<const uint64_t> data, std::span<const uint64_t> starts) {
    Walker& walker = walkers_[0];
    const Program shared = program();
    walker.graph().reset(shared, {});
    // Failed attempts may each read to the end of the gap, so their total is limited.
    uint64_t budget = 4 * gap.size() + 4096;
    for (uint64_t at = gap.start; (at = walker.graph().skip_padding(at, gap.end)) < gap.end;) {
        if (!std::ranges::binary_search(data, at) && routines_.at(at) == nullptr) {
            Routine candidate = routines_.make(at, Routine::Kind::Stray);
            candidate.range.end = std::min(candidate.range.end, gap.end);
            // Without a symbol, the next address that is taken is likely the next function.
            const auto later = std::ranges::upper_bound(starts, at);
            if (candidate.symbol == nullptr && later != starts.end())
                candidate.range.end = std::min(candidate.range.end, *later);
            const WalkResult result = walker.walk(shared, candidate);
            count_work(walker);

            const auto is_plausible = [&](uint64_t callee) {
                return routines_.around(callee) == nullptr || routines_.at(callee) != nullptr;
            };
            const bool ends_well =
                result.has_return || !result.callees.empty() || candidate.symbol != nullptr;
            if (ends_well &&
                std::ranges::all_of(result.problems,
                                    [](const Problem& problem) { return problem.registers != 0; }) &&
                std::ranges::all_of(result.callees, is_plausible)) {
                add(candidate);
                for (const Range& range : result.reached) {
                    if (candidate.range.contains(range.start) &&
                        walker.graph().skip_padding(at, range.start) == range.start)
                        at = std::max(at, range.end);
                }
                at = std::max(at, candidate.range.start + 1);
                continue;
            }
            if (walker.graph().size() > budget) return;
            budget -= walker.graph().size();
        }
        const auto next = std::ranges::upper_bound(starts, at);
        at = next == starts.end() ? gap.end : *next;
    }
}

void Analysis::settle() {
    stands_alone_.assign(routines_.size(), true);
    data_signs_.resize(routines_.size());
    const Program shared = program();
    const DataFinder data(shared, results_, walkers_[0].graph());
    for (size_t index = 0; index < routines_.size(); ++index) {
        WalkResult& result = results_[index];
        // One table runs into the next, which is no call.
        const auto is_data = [&](uint32_t caller) { return data_signs_[caller] != DataSign::None; };
        if (std::ranges::all_of(callers_[index], is_data)) data_signs_[index] = data.judge(index);
        if (routines_[index].kind == Routine::Kind::Part || data_signs_[index] != DataSign::None) {
            stands_alone_[index] = false;
            continue;
        }
        for (const uint64_t address : result.continued) {
            const uint32_t other = routines_.index_at(address);
            if (other != index && !is_called(other)) stands_alone_[other] = false;
        }
        for (const Doubt& doubt : result.doubts) {
            const uint32_t callee = routines_.index_at(doubt.callee);
            const bool known_to_return = callee < summaries_.size() && summaries_[callee].has_return;
            if (client_.returns(doubt, known_to_return)) result.problems.push_back(doubt.otherwise);
        }
        const bool is_plain =
            result.has_return && std::ranges::none_of(result.problems, &Problem::spoils_frames);
        if (routines_[index].said_to_start_with_frame && routines_[index].kind == Routine::Kind::Function &&
            !is_plain) {
            result.problems = {{Problem::Kind::SpecialEntry, routines_[index].range.start}};
        }
    }
}

}  // namespace symtype::code
