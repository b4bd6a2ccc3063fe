#pragma once

#include "code/walker.h"

namespace symtype::code {

/// Why a routine that nothing calls is taken for data.
enum class DataSign : uint8_t {
    None,
    Text,
    ReadAsData,
    NoWayOut,  ///< Its symbol has no type, and its bytes make no function.
};

/// Tells data from code where a symbol does not, or is wrong.
class DataFinder {
public:
    /// The results are those of the program's routines. The graph serves to decode. All must outlive this.
    DataFinder(const Program& program, std::span<const WalkResult> results, FlowGraph& graph);

    [[nodiscard]] DataSign judge(size_t index) const;

private:
    [[nodiscard]] bool makes_no_function(const Routine& routine, const WalkResult& result) const;
    [[nodiscard]] bool runs_through_zeros(const WalkResult& result) const;

    const Program& program_;
    std::span<const WalkResult> results_;
    FlowGraph& graph_;
    std::vector<uint64_t> read_;
    std::vector<uint64_t> taken_;
};

}  // namespace symtype::code
