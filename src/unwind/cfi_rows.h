#pragma once

#include "unwind/eh_frame.h"

namespace symtype::unwind {

/// How the file's CFI says that a value is found.
struct CfiRule {
    enum class Kind : uint8_t {
        Same,
        Undefined,
        AtCfa,         ///< In memory at the CFA plus `offset`.
        FromCfa,       ///< The CFA plus `offset`.
        FromRegister,  ///< `base` plus `offset`.
        AtExpression,  ///< The expression is at `offset` in the section, with its length before it.
        Expression,
    };
    Kind kind = Kind::Same;
    code::Register base = code::kNoRegister;
    int64_t offset = 0;

    bool operator==(const CfiRule&) const = default;
};

struct CfiRow {
    CfiRule cfa{.kind = CfiRule::Kind::Undefined};
    std::array<CfiRule, code::kRegisterCount> registers;
    /// While the CFA is an expression, unwinders keep the old offset for a later DW_CFA_def_cfa_register.
    int64_t cfa_offset = 0;
    bool is_signed = false;
};

/// Runs an FDE's program, as far as the addresses that it is asked for.
class CfiRows {
public:
    /// Both must outlive this.
    CfiRows(const EhFrame& eh_frame, const Fde& fde);

    /// The row for an address. They must be asked for in ascending order.
    const CfiRow& at(uint64_t address) {
        if (address >= next_address_) run_to(address);
        return row_;
    }
    /// Where the row that was last asked for ends, at the latest.
    [[nodiscard]] uint64_t next_address() const { return next_address_; }
    /// What the CIE alone says.
    [[nodiscard]] const CfiRow& initial() const { return initial_; }
    /// What DW_CFA_GNU_args_size last said.
    [[nodiscard]] int64_t pushed_arguments() const { return pushed_arguments_; }
    /// The rule for the return address, in whichever column the CIE has it.
    [[nodiscard]] CfiRule return_address() const;

private:
    void run_to(uint64_t address);
    void set_cfa_offset(int64_t offset);
    void execute(Cursor& cursor);
    void execute_extended(uint8_t opcode, Cursor& cursor);
    [[nodiscard]] int64_t scaled(uint64_t offset) const {
        return static_cast<int64_t>(offset * static_cast<uint64_t>(cie_->data_alignment));
    }

    const EhFrame* eh_frame_;
    const code::Architecture* architecture_;
    const Cie* cie_;
    Cursor cursor_;
    uint64_t next_address_;
    int64_t pushed_arguments_ = 0;
    CfiRow row_;
    CfiRow initial_;
    std::vector<CfiRow> remembered_;
};

}  // namespace symtype::unwind
