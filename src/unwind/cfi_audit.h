#pragma once

// Holds a file's CFI against the analysis. A row is judged by what it would recover, not by how it is
// spelled: compilers describe saves late, leave stale rows after a pop, and choose freely among registers
// that lead to the CFA.

#include "code/walker.h"
#include "unwind/cfi_rows.h"

namespace symtype::unwind {

/// The first instruction of an FDE at which the rows are wrong.
struct Mismatch {
    const Fde* fde = nullptr;
    uint64_t address = 0;
    std::string text;
    uint32_t count = 0;                  ///< Of such instructions.
    bool rests_on_stack_pointer = true;  ///< Whether the row's CFA does.
    bool at_call = false;  ///< Whether any is a call, so that exceptions and backtraces go wrong too.
};

struct CfiAudit {
    std::vector<Mismatch> mismatches;
    std::optional<uint64_t> first_uncovered;  ///< The first instruction that has a frame but no FDE.
    bool ends_stack = false;  ///< Some row says that there is no caller, or that it is a signal's.
    uint32_t compared = 0;    ///< How many instructions.
};

/// Audits the instructions of one walk, which it must be shown by ascending address.
class CfiAuditor {
public:
    /// Both must outlive this.
    CfiAuditor(const EhFrame& eh_frame, CfiAudit& audit);

    void visit(const code::Walker::Node& node, const code::State& state) {
        // Most instructions change neither the row nor anything that it speaks of.
        const code::Instruction& instruction = node.instruction;
        if (watched_ == 0 || node.address >= row_end_ || node.block != code::FlowGraph::kNone ||
            state.losses() != losses_ || state.signing_key != signing_key_ ||
            (instruction.is_call() && (known_registers(state, watched_) != watched_))) {
            judge(node, state);
        } else if (instruction.mark != code::Mark::Padding) {
            ++audit_.compared;
        }
        if (((instruction.clobbers | instruction.assigns) & watched_) != 0) watched_ = 0;
    }

private:
    static code::RegisterSet known_registers(const code::State& state, code::RegisterSet among) {
        code::RegisterSet known = 0;
        code::for_each_register(
            among, [&](code::Register reg) { known |= state.registers[reg].known() ? code::bit(reg) : 0; });
        return known;
    }
    /// kNoRegister if all is well; the stack pointer for the CFA; kTemporary for the signing state.
    [[nodiscard]] code::Register find_wrong_rule(const CfiRow& row, const code::State& state) const;
    /// A quick test for the usual kind of row. Returns the registers that the answer depends on, or none if
    /// it fails.
    [[nodiscard]] code::RegisterSet confirm_plain_row(const CfiRow& row, const code::State& state) const;
    void judge(const code::Walker::Node& node, const code::State& state);
    [[nodiscard]] bool recovers(const CfiRule& rule, code::Register reg, const code::State& state) const;
    [[nodiscard]] std::optional<code::Value> evaluate(const CfiRule& rule, const code::State& state) const;
    [[nodiscard]] std::string explain(code::Register wrong, const CfiRow& row,
                                      const code::State& state) const;

    const EhFrame& eh_frame_;
    const code::Architecture& architecture_;
    CfiAudit& audit_;
    const Fde* fde_ = nullptr;
    std::optional<CfiRows> rows_;
    /// If not empty, the row is right up to `row_end_` unless one of these is written, or the state differs
    /// in the two members that follow.
    code::RegisterSet watched_ = 0;
    uint32_t losses_ = 0;
    uint8_t signing_key_ = 0;
    uint64_t row_end_ = 0;
};

}  // namespace symtype::unwind
