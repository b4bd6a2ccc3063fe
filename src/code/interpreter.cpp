#include "code/interpreter.h"

#include "support/bytes.h"

namespace symtype::code {
namespace {

constexpr int64_t kMaxBound = 1 << 20;
/// A displacement below this is taken for a member's offset, and not for the address of an array.
constexpr int64_t kLowestAbsoluteAddress = 0x1000;

Value operand(const State& state, Register reg) {
    return reg == kNoRegister ? Value::constant(0) : state.registers[reg];
}
int64_t shifted(Value value, unsigned shift) {
    return static_cast<int64_t>(static_cast<uint64_t>(value.number()) << shift);
}
Value bounded(int64_t max) {
    return max >= 0 && max < kMaxBound ? Value::of(Value::Kind::Bounded, max) : Value();
}

Value narrow(Value value, unsigned width) {
    if (width == 8) return value;
    return value.is(Value::Kind::Constant) ? Value::constant(value.number() & UINT32_MAX) : Value();
}

Value difference(const Effect& effect, const State& state) {
    const Value base = operand(state, effect.base);
    const Value index = operand(state, effect.index);
    if (index.is(Value::Kind::Constant))
        return base.plus(static_cast<int64_t>(-static_cast<uint64_t>(shifted(index, effect.shift))));
    const bool comparable = index.is(Value::Kind::Stack) && base.is_at(index.anchor()) && effect.shift == 0;
    return comparable ? Value::constant(base.offset() - index.offset()) : Value();
}

void note_escape(Value value, State& state) {
    if (value.is(Value::Kind::Caller)) state.escaped |= bit(static_cast<unsigned>(value.number()));
}

}  // namespace

void Interpreter::reset(const Architecture& architecture) {
    architecture_ = &architecture;
    if (!tables_.empty()) table_ids_ = {};
    tables_.clear();
}

Value Interpreter::new_place(uint32_t anchor, State& state) {
    state.forget_anchor(anchor);
    return Value::stack(anchor, 0);
}

Value Interpreter::intern(const Table& table) {
    const auto [entry, is_new] = table_ids_.emplace(table, static_cast<uint32_t>(tables_.size()));
    if (is_new) tables_.push_back(table);
    return Value::of(Value::Kind::Table, entry->second);
}

inline Value Interpreter::sum(const Effect& effect, const State& state) {
    if (effect.index != kNoRegister) return sum_with_index(effect, state);
    const Value base = operand(state, effect.base);
    if (!base.known() && effect.value >= kLowestAbsoluteAddress)
        return Value::of(Value::Kind::Indexed, effect.value);
    return base.plus(effect.value);
}

Value Interpreter::sum_with_index(const Effect& effect, const State& state) {
    Value base = operand(state, effect.base);
    Value index = state.registers[effect.index];
    if (effect.shift == 0 && index.is(Value::Kind::Constant)) std::swap(base, index);
    if (index.is(Value::Kind::Constant) && (base.is(Value::Kind::Stack) || base.is(Value::Kind::Constant))) {
        return base.plus(shifted(index, effect.shift)).plus(effect.value);
    }
    if (!base.is(Value::Kind::Constant)) return {};
    base = base.plus(effect.value);
    if (index.is(Value::Kind::Stack)) return effect.shift == 0 ? index.plus(base.number()) : Value();
    if (!index.is(Value::Kind::Table) || table(index).origin != 0 || base.number() == 0) {
        return Value::of(Value::Kind::Indexed, base.number());
    }
    Table relative = table(index);
    relative.origin = static_cast<uint64_t>(base.number());
    relative.shift = effect.shift;
    return intern(relative);
}

inline Value Interpreter::load(const Effect& effect, const State& state) {
    const Value base = operand(state, effect.base);
    if (base.is(Value::Kind::Stack)) {
        return effect.width >= 8 && effect.index == kNoRegister ? state.load(base.plus(effect.value))
                                                                : Value();
    }
    const bool is_member =
        !base.known() && effect.index == kNoRegister && effect.value < kLowestAbsoluteAddress;
    return is_member ? Value() : load_entry(effect, state);
}

Value Interpreter::load_entry(const Effect& effect, const State& state) {
    Value base = operand(state, effect.base);
    Value index = operand(state, effect.index);
    if (effect.index != kNoRegister && effect.shift == 0 && index.is(Value::Kind::Constant) &&
        (!base.is(Value::Kind::Constant) || base.number() < index.number())) {
        std::swap(base, index);
    }
    if (!base.known() && effect.value < kLowestAbsoluteAddress) return {};
    Table found{.width = effect.width, .is_signed = effect.is_signed};
    if (base.is(Value::Kind::Indexed) || (base.is(Value::Kind::Constant) && effect.index != kNoRegister)) {
        found.address = static_cast<uint64_t>(base.plus(effect.value).number());
        if (index.is(Value::Kind::Bounded) && 1U << effect.shift == effect.width) {
            found.max_count = static_cast<uint32_t>(index.number() + 1);
        }
    } else if (effect.base == kNoRegister && effect.width == 4 && effect.is_signed) {
        // A switch on what turned out to be a constant.
        found.address = static_cast<uint64_t>(effect.value);
        found.max_count = 1;
    } else if (!base.known() && effect.value >= kLowestAbsoluteAddress) {
        found.address = static_cast<uint64_t>(effect.value);
    }
    return found.address != 0 && effect.width <= 8 ? intern(found) : Value();
}

Value Interpreter::extend(const Effect& effect, Value value) {
    const unsigned bits = effect.width * 8U;
    const int64_t mask = (int64_t{1} << bits) - 1;
    if (value.is(Value::Kind::Constant)) {
        return Value::constant(effect.is_signed ? sign_extend(static_cast<uint64_t>(value.number()), bits)
                                                : value.number() & mask);
    }
    if (value.is(Value::Kind::Bounded) && value.number() <= (effect.is_signed ? mask / 2 : mask))
        return value;
    if (!value.is(Value::Kind::Table) || table(value).origin != 0 || table(value).width > effect.width)
        return {};
    Table extended = table(value);
    if (extended.width == effect.width) extended.is_signed = effect.is_signed;
    return intern(extended);
}

void Interpreter::store(const Effect& effect, uint32_t anchor, State& state) {
    // Code that switches stacks first stores the stack pointer on the new one.
    if (effect.reg == architecture_->stack_pointer && effect.base != kNoRegister &&
        !state.registers[effect.base].known()) {
        state.registers[effect.base] = new_place(anchor, state);
    }
    const Value base = state.registers[effect.base];
    const Value content = state.registers[effect.reg];
    const Value address = effect.index == kNoRegister ? base.plus(effect.value) : Value();
    if (address.is(Value::Kind::Stack)) {
        state.store(address, effect.width, content);
    } else if (effect.width >= 8) {
        note_escape(content, state);
    }
}

void Interpreter::transfer_several(Effect effect, uint32_t anchor, State& state) {
    for (; effect.count != 0; --effect.count, ++effect.reg, effect.value += effect.width) {
        if (effect.op == Op::Store) store(effect, anchor, state);
        if (effect.op == Op::Load) state.registers[effect.reg] = load(effect, state);
    }
}

void Interpreter::apply_effects(const Instruction& instruction, uint32_t anchor, State& state) {
    const Register sp = architecture_->stack_pointer;
    for (const Effect& effect : instruction.effects()) {
        if (effect.count != 1) [[unlikely]] {
            transfer_several(effect, anchor, state);
            continue;
        }
        const Value base = state.registers[effect.base];
        Value result;
        switch (effect.op) {
            case Op::Add:
                result = narrow(sum(effect, state), effect.width);
                break;
            case Op::Subtract:
                result = narrow(difference(effect, state), effect.width);
                break;
            case Op::And:
                if (base.is(Value::Kind::Constant)) {
                    result = narrow(Value::constant(base.number() & effect.value), effect.width);
                } else {
                    result = base.is(Value::Kind::Stack) && effect.value < 0 ? new_place(anchor, state)
                                                                             : bounded(effect.value);
                }
                break;
            case Op::Extend:
                result = extend(effect, operand(state, effect.base));
                break;
            case Op::Insert:
                if (const Value old = state.registers[effect.reg]; old.is(Value::Kind::Constant)) {
                    const uint64_t kept =
                        static_cast<uint64_t>(old.number()) & ~(uint64_t{0xffff} << effect.shift);
                    result = Value::constant(
                        static_cast<int64_t>(kept | static_cast<uint64_t>(effect.value) << effect.shift));
                }
                break;
            case Op::Load:
                result = load(effect, state);
                break;
            case Op::Store:
                store(effect, anchor, state);
                continue;
            case Op::Compare:
                comparison_ = effect;
                compared_ = (bit(effect.base) | bit(effect.index)) & ~bit(kNoRegister);
                continue;
            case Op::Sign:
                state.signing_key = static_cast<uint8_t>(effect.value);
                continue;
        }
        if (effect.reg == sp && !result.is(Value::Kind::Stack)) {
            result = new_place(anchor, state);
            const bool is_copy =
                effect.op == Op::Add && effect.index == kNoRegister && effect.base != kNoRegister;
            if (is_copy && !base.is(Value::Kind::Caller))
                state.registers[effect.base] = result.plus(-effect.value);
        }
        state.registers[effect.reg] = result;
    }
}

void Interpreter::lose_track(const Instruction& instruction, uint32_t anchor, State& state) {
    const Register sp = architecture_->stack_pointer;
    for_each_register(instruction.escapes, [&](Register reg) { note_escape(state.registers[reg], state); });
    for_each_register(instruction.clobbers, [&](Register reg) {
        state.registers[reg] = reg == sp ? new_place(anchor, state) : Value();
    });
}

void Interpreter::return_from_call(RegisterSet clobbered, State& state) const {
    for_each_register(clobbered, [&](Register reg) { state.registers[reg] = {}; });
    const Value top = state.registers[architecture_->stack_pointer];
    state.forget_slots_if([&](const Slot& slot) {
        return slot.address.is_at(top.anchor()) && slot.address.offset() < top.offset();
    });
}

void Interpreter::assume(Condition condition, bool taken, State& state) const {
    const auto holds = [&](Condition yes, Condition no) { return condition == (taken ? yes : no); };
    Value& left = state.registers[comparison_.base];
    if (comparison_.index != kNoRegister) {
        // A loop that probes the stack ends when the stack pointer has reached a limit.
        Value& right = state.registers[comparison_.index];
        if (!holds(Condition::Equal, Condition::NotEqual) || comparison_.width != 8) return;
        if (comparison_.base == architecture_->stack_pointer && right.is(Value::Kind::Stack)) left = right;
        if (comparison_.index == architecture_->stack_pointer && left.is(Value::Kind::Stack)) right = left;
        return;
    }
    if (left.is(Value::Kind::Stack) || left.is(Value::Kind::Caller)) return;
    if (holds(Condition::NotAbove, Condition::Above)) left = bounded(comparison_.value);
    if (holds(Condition::Below, Condition::NotBelow)) left = bounded(comparison_.value - 1);
}

}  // namespace symtype::code
