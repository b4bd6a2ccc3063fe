#pragma once

#include <atomic>
#include <functional>

#include "code/data_in_code.h"
#include "code/walker.h"

namespace symtype::code {

/// The stack analysis of a whole file: it walks every routine, and finds those that have no symbol.
class Analysis {
public:
    /// Is shown each walk, to replay it. A routine is walked again when more is known of its callees, and the
    /// last walk counts. Calls for different routines may run at the same time.
    using Observer = std::function<void(uint32_t routine, Walker&)>;
    /// Whether there is reason to think that a call returns after all.
    using DoubtPolicy = std::function<bool(const Doubt&, bool callee_has_return)>;

    struct Client {
        /// Is told how many routines there are, before any new one is observed.
        std::function<void(size_t)> resize;
        Observer observe;
        DoubtPolicy returns;
    };

    /// The image and the facts must outlive the analysis. There is a thread for each walker.
    Analysis(const Image& image, const Facts& facts, std::span<Walker> walkers, Client client);

    [[nodiscard]] const Routines& routines() const { return routines_; }
    [[nodiscard]] const WalkResult& result(size_t routine) const { return results_[routine]; }
    [[nodiscard]] DataSign data_sign(size_t routine) const { return data_signs_[routine]; }
    /// False for data, and for code that only continues another routine, whose walk covers it.
    [[nodiscard]] bool stands_alone(size_t routine) const { return stands_alone_[routine]; }
    /// Whether a direct call or tail call in this file leads to it.
    [[nodiscard]] bool is_called(size_t routine) const { return !callers_[routine].empty(); }

private:
    [[nodiscard]] Program program() const { return {image_, facts_, routines_, summaries_, data_starts_}; }
    void add(const Routine& routine);
    void walk(std::vector<uint32_t> batch);
    void count_work(Walker& walker);
    std::vector<uint32_t> add_callees(std::span<const uint32_t> batch);
    std::vector<uint32_t> update_summaries();
    void refine();
    void find_strays();
    void search_gap(Range gap, std::span<const uint64_t> data, std::span<const uint64_t> starts);
    void settle();

    const Image& image_;
    const Facts& facts_;
    std::span<Walker> walkers_;
    Client client_;
    Routines routines_;
    std::vector<WalkResult> results_;
    std::vector<std::vector<uint32_t>> callers_;
    std::vector<Summary> summaries_;
    std::vector<uint64_t> data_starts_;
    std::vector<DataSign> data_signs_;
    std::vector<bool> stands_alone_;
    std::atomic<uint64_t> instructions_walked_ = 0;
};

}  // namespace symtype::code
