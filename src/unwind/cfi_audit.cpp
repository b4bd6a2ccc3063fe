#include "unwind/cfi_audit.h"

#include "code/frame.h"
#include "unwind/cfi_format.h"

namespace symtype::unwind {
namespace {

using code::kNoRegister;
using code::Register;
using code::State;
using code::Value;
using Kind = CfiRule::Kind;

std::optional<int64_t> read_constant(uint8_t opcode, Cursor& cursor) {
    if (opcode >= DW_OP_lit0 && opcode < DW_OP_lit0 + 32) return opcode - DW_OP_lit0;
    if (opcode == DW_OP_constu) return cursor.uleb();
    if (opcode == DW_OP_consts) return cursor.sleb();
    if (opcode < DW_OP_const1u || opcode > DW_OP_const8s) return std::nullopt;
    const unsigned width = 1U << (opcode - DW_OP_const1u) / 2;
    const uint64_t value = cursor.sized(width);
    return opcode % 2 != 0 ? sign_extend(value, width * 8) : static_cast<int64_t>(value);
}

/// Nothing if the expression does more than add constants and load.
std::optional<Value> evaluate_expression(Cursor cursor, const State& state,
                                         const code::Architecture& architecture) {
    std::array<Value, 8> stack = {Value::cfa()};
    size_t top = 0;
    while (!cursor.done()) {
        const uint8_t opcode = cursor.u8();
        if (top + 1 == stack.size()) return std::nullopt;
        if (const auto constant = read_constant(opcode, cursor)) {
            stack[++top] = Value::constant(*constant);
        } else if ((opcode >= DW_OP_breg0 && opcode < DW_OP_breg0 + 32) || opcode == DW_OP_bregx) {
            const Register reg =
                architecture.from_dwarf(opcode == DW_OP_bregx ? cursor.uleb() : opcode - DW_OP_breg0);
            if (reg == kNoRegister) return std::nullopt;
            stack[++top] = state.registers[reg].plus(cursor.sleb());
        } else if (opcode == DW_OP_deref) {
            stack[top] = state.load(stack[top]);
        } else if (opcode == DW_OP_plus_uconst) {
            stack[top] = stack[top].plus(static_cast<int64_t>(cursor.uleb()));
        } else if ((opcode == DW_OP_plus || opcode == DW_OP_minus) && top > 0 &&
                   stack[top].is(Value::Kind::Constant)) {
            const int64_t amount = stack[top--].number();
            stack[top] = stack[top].plus(opcode == DW_OP_plus ? amount : -amount);
        } else {
            return std::nullopt;
        }
    }
    return stack[top];
}

/// Those that point into the stack, or hold a value of the caller.
code::RegisterSet frame_registers(const State& state, const code::Architecture& architecture) {
    code::RegisterSet found = 0;
    code::for_each_register(architecture.registers, [&](Register reg) {
        const Value value = state.registers[reg];
        if (value.is(Value::Kind::Stack) || value.is(Value::Kind::Caller)) found |= code::bit(reg);
    });
    return found;
}

std::string to_text(const CfiRule& rule, Register reg, const code::Architecture& architecture) {
    switch (rule.kind) {
        case Kind::Same:
            return architecture.name_of(reg);
        case Kind::Undefined:
            return "undefined";
        case Kind::AtCfa:
            return fmt::format("[cfa{:+}]", rule.offset);
        case Kind::FromCfa:
            return fmt::format("cfa{:+}", rule.offset);
        case Kind::FromRegister:
            if (reg != architecture.stack_pointer) return architecture.name_of(rule.base);
            return fmt::format("{}{:+}", architecture.name_of(rule.base), rule.offset);
        default:
            return "an expression that gives something else";
    }
}

}  // namespace

CfiAuditor::CfiAuditor(const EhFrame& eh_frame, CfiAudit& audit)
    : eh_frame_(eh_frame), architecture_(eh_frame.image().architecture()), audit_(audit) {}

std::optional<Value> CfiAuditor::evaluate(const CfiRule& rule, const State& state) const {
    switch (rule.kind) {
        case Kind::AtCfa:
            return state.load(Value::cfa().plus(rule.offset));
        case Kind::FromCfa:
            return Value::cfa().plus(rule.offset);
        case Kind::FromRegister:
            if (rule.base == kNoRegister) return std::nullopt;
            return state.registers[rule.base].plus(rule.offset);
        case Kind::Expression:
        case Kind::AtExpression: {
            Cursor cursor(eh_frame_.contents(), eh_frame_.image().elf().order(),
                          static_cast<uint64_t>(rule.offset));
            const std::optional<Value> value =
                evaluate_expression(cursor.split(cursor.uleb()), state, architecture_);
            return value && rule.kind == Kind::AtExpression ? state.load(*value) : value;
        }
        default:
            return Value();
    }
}

bool CfiAuditor::recovers(const CfiRule& rule, Register reg, const State& state) const {
    const Value wanted = Value::caller(reg);
    const bool in_place = state.registers[reg] == wanted;
    if (rule.kind == Kind::Undefined ||
        (rule.kind == Kind::Same ? in_place : evaluate(rule, state).value_or(wanted) == wanted))
        return true;
    // A stale row, which an epilogue shared with a path that saved nothing has too.
    const Value top = state.registers[architecture_.stack_pointer];
    const bool is_popped = rule.kind == Kind::AtCfa && top.is_at(Value::kCfa) && rule.offset < top.offset();
    if (in_place && (is_popped || rule.kind == Kind::AtExpression)) return true;
    // No row could do better for a value that is gone.
    const std::optional<code::Location> location = locate(reg, state, architecture_);
    return location && location->kind == code::Location::Kind::Lost;
}

Register CfiAuditor::find_wrong_rule(const CfiRow& row, const State& state) const {
    const std::optional<Value> cfa = evaluate(row.cfa, state);
    if (cfa != Value::cfa()) {
        // Code that switches contexts may describe a frame of its own making, and say where the stack pointer
        // is.
        const bool is_custom = row.registers[architecture_.stack_pointer].kind != Kind::Same;
        return cfa && !is_custom && state.knows_cfa(architecture_) ? architecture_.stack_pointer
                                                                   : kNoRegister;
    }
    if (!recovers(rows_->return_address(), architecture_.return_address, state))
        return architecture_.return_address;
    for (code::RegisterSet set = architecture_.callee_saved; set != 0; set &= set - 1) {
        const auto reg = static_cast<Register>(std::countr_zero(set));
        const CfiRule& rule = row.registers[reg];
        if (rule.kind == Kind::Same && state.registers[reg] == Value::caller(reg)) continue;
        if (!recovers(rule, reg, state)) return reg;
    }
    return row.is_signed == (state.signing_key != 0) ? kNoRegister : code::kTemporary;
}

std::string CfiAuditor::explain(Register wrong, const CfiRow& row, const State& state) const {
    if (wrong == code::kTemporary) {
        return row.is_signed ? "the CFI says that the return address is signed, but it is not"
                             : "the return address is signed, but the CFI says that it is not";
    }
    if (wrong == architecture_.stack_pointer) {
        return fmt::format("the CFA is {}, but the CFI says {}",
                           to_text(cfa_rule(state, architecture_), architecture_),
                           to_text(row.cfa, wrong, architecture_));
    }
    const bool is_link = wrong == architecture_.return_address;
    const std::optional<code::Location> location = locate(wrong, state, architecture_);
    const std::string name = architecture_.name_of(wrong);
    return fmt::format(
        "{} is in {}, but the CFI says {}", is_link ? "the return address" : "the caller's " + name,
        location ? to_text(*location, architecture_) : name,
        to_text(is_link ? rows_->return_address() : row.registers[wrong], wrong, architecture_));
}

code::RegisterSet CfiAuditor::confirm_plain_row(const CfiRow& row, const State& state) const {
    if (row.cfa.kind != Kind::FromRegister || !state.registers[row.cfa.base].known() ||
        state.registers[row.cfa.base] != Value::cfa(-std::max<int64_t>(row.cfa.offset, INT32_MIN)) ||
        row.is_signed != (state.signing_key != 0) ||
        eh_frame_.cie_of(*fde_).return_column != architecture_.return_address) {
        return 0;
    }
    code::RegisterSet watched = code::bit(row.cfa.base) | code::bit(architecture_.stack_pointer);
    code::RegisterSet open = architecture_.preserved();
    for (const code::Slot& slot : state.slots()) {
        if (!slot.content.is(Value::Kind::Caller) || !slot.address.is_at(Value::kCfa)) continue;
        const auto reg = static_cast<Register>(slot.content.number());
        const CfiRule& rule = row.registers[reg];
        if (rule.kind == Kind::AtCfa && rule.offset == slot.address.offset()) open &= ~code::bit(reg);
    }
    watched |= open;
    for (; open != 0; open &= open - 1) {
        const auto reg = static_cast<Register>(std::countr_zero(open));
        if (row.registers[reg].kind != Kind::Same || state.registers[reg] != Value::caller(reg)) return 0;
    }
    return watched;
}

void CfiAuditor::judge(const code::Walker::Node& node, const State& state) {
    watched_ = 0;
    // Padding after a call that does not return has the row of whatever follows.
    if (state.mode == State::Mode::Undefined || node.instruction.mark == code::Mark::Padding) return;
    if (fde_ == nullptr || !fde_->range.contains(node.address)) {
        fde_ = eh_frame_.find(node.address);
        if (fde_ == nullptr) {
            if (!audit_.first_uncovered) audit_.first_uncovered = node.address;
            return;
        }
        rows_.emplace(eh_frame_, *fde_);
    }
    const CfiRow& row = rows_->at(node.address);
    if (rows_->return_address().kind == Kind::Undefined || eh_frame_.cie_of(*fde_).is_signal_frame) {
        audit_.ends_stack = true;
        return;
    }
    ++audit_.compared;
    const bool is_outermost = state.mode == State::Mode::Outermost;
    row_end_ = std::min(rows_->next_address(), fde_->range.end);
    losses_ = state.losses();
    signing_key_ = state.signing_key;
    if (!is_outermost && (watched_ = confirm_plain_row(row, state)) != 0) return;
    const Register wrong = is_outermost ? architecture_.return_address : find_wrong_rule(row, state);
    if (wrong == kNoRegister) {
        // A row that recovers the CFA rests only on what is known. Any other may yet turn out wrong.
        if (evaluate(row.cfa, state) == Value::cfa()) watched_ = frame_registers(state, architecture_);
        return;
    }
    if (audit_.mismatches.empty() || audit_.mismatches.back().fde != fde_) {
        audit_.mismatches.push_back({fde_, node.address,
                                     is_outermost
                                         ? "the stack ends here, but the CFI says that there is a caller"
                                         : explain(wrong, row, state)});
        audit_.mismatches.back().rests_on_stack_pointer =
            row.cfa.base == architecture_.stack_pointer || row.cfa.kind == Kind::Expression;
    }
    ++audit_.mismatches.back().count;
    audit_.mismatches.back().at_call |= node.instruction.is_call();
}

}  // namespace symtype::unwind
