#include "code/state.h"

#include <algorithm>
#include <cstring>

namespace symtype::code {

State& State::operator=(const State& other) {
    if (this == &other) return *this;
    for (size_t reg = 0; reg < kRegisterCount; reg += 6)
        std::memcpy(&registers[reg], &other.registers[reg], 6 * sizeof(Value));
    static_assert(kRegisterCount % 6 == 0);  // One large copy would become a slow `rep movs`.
    escaped = other.escaped;
    mode = other.mode;
    signing_key = other.signing_key;
    slot_count_ = other.slot_count_;
    losses_ = other.losses_;
    std::ranges::copy(other.slots(), slots_.begin());
    return *this;
}

State State::at_entry(const Architecture& architecture) {
    State state;
    for_each_register(architecture.callee_saved,
                      [&](Register reg) { state.registers[reg] = Value::caller(reg); });
    const Value top = Value::cfa(-architecture.pushed_by_call);
    const Value return_address = Value::caller(architecture.return_address);
    state.registers[architecture.stack_pointer] = top;
    if (architecture.pushed_by_call != 0) {
        state.store(top, 8, return_address);
    } else {
        state.registers[architecture.return_address] = return_address;
    }
    return state;
}

void State::store(Value address, unsigned width, Value content) {
    forget_slots_if([&](const Slot& slot) {
        const int64_t distance = slot.address.offset() - address.offset();
        return slot.address.is_at(address.anchor()) && distance > -8 && distance < width;
    });
    if (width < 8 || !content.known() || content.is(Value::Kind::Bounded) || content.is(Value::Kind::Indexed))
        return;
    if (slot_count_ < kMaxSlots) {
        slots_[slot_count_++] = {address, content};
        return;
    }
    // Saved registers matter most, then pointers into the stack. Among equals the oldest stay.
    const auto worth = [](Value value) {
        return value.is(Value::Kind::Caller) ? 2 : int{value.is(Value::Kind::Stack)};
    };
    const auto least = std::min_element(slots_.rbegin(), slots_.rend(), [&](const Slot& a, const Slot& b) {
        return worth(a.content) < worth(b.content);
    });
    if (worth(least->content) > worth(content)) return;
    note_loss(*least);
    *least = {address, content};
}

void State::forget_anchor(uint32_t anchor) {
    for (Value& value : registers) {
        if (value.is_at(anchor)) value = {};
    }
    forget_slots_if(
        [&](const Slot& slot) { return slot.address.is_at(anchor) || slot.content.is_at(anchor); });
}

void State::move_anchor(Register reg, uint32_t anchor) {
    const Value origin = registers[reg];
    if (!origin.is_at(anchor)) forget_anchor(anchor);
    const auto restate = [&](Value& value) {
        if (!origin.is_at(Value::kCfa) && value.is_at(origin.anchor()))
            value = Value::stack(anchor, value.offset() - origin.offset());
    };
    for (Value& value : registers) restate(value);
    for (Slot& slot : std::span(slots_.data(), slot_count_)) {
        restate(slot.address);
        restate(slot.content);
    }
    registers[reg] = Value::stack(anchor, 0);
}

bool State::meet(const State& other, const Architecture& architecture) {
    bool changed = (other.escaped & ~escaped) != 0;
    escaped |= other.escaped;
    for (size_t reg = 0, count = static_cast<size_t>(std::bit_width(architecture.registers)); reg < count;
         ++reg) {
        Value& mine = registers[reg];
        const Value theirs = other.registers[reg];
        if (mine == theirs || !mine.known()) continue;
        const bool both_bounded = mine.is(Value::Kind::Bounded) && theirs.is(Value::Kind::Bounded);
        if (both_bounded && mine.number() > theirs.number()) continue;
        mine = both_bounded ? theirs : Value();
        changed = true;
    }
    const uint8_t before = slot_count_;
    size_t position = 0;
    forget_slots_if([&](const Slot& slot) {
        const Slot& twin = other.slots_[position];
        const bool in_step = position++ < other.slot_count_ && twin.address == slot.address;
        return (in_step ? twin.content : other.load(slot.address)) != slot.content;
    });
    return changed || slot_count_ != before;
}

Register State::register_at(uint32_t anchor, const Architecture& architecture) const {
    if (registers[architecture.stack_pointer].is_at(anchor)) return architecture.stack_pointer;
    if (registers[architecture.frame_pointer].is_at(anchor)) return architecture.frame_pointer;
    // An unwinder that comes from a callee knows only the callee-saved registers.
    for (RegisterSet set : {architecture.callee_saved, architecture.scratch()}) {
        for (; set != 0; set &= set - 1) {
            const auto reg = static_cast<Register>(std::countr_zero(set));
            if (registers[reg].is_at(anchor)) return reg;
        }
    }
    return kNoRegister;
}

const Slot* State::slot_with_cfa(const Architecture& architecture) const {
    // A pointer to a local variable may be changed behind our back. The saved stack pointer is above those.
    const Slot* best = nullptr;
    for (const Slot& slot : slots()) {
        if (!slot.content.is_at(Value::kCfa)) continue;
        if (best != nullptr && best->content.offset() >= slot.content.offset()) continue;
        if (register_at(slot.address.anchor(), architecture) != kNoRegister) best = &slot;
    }
    return best;
}

RegisterSet State::recoverable(const Architecture& architecture) const {
    RegisterSet found = 0;
    const auto note = [&](Value value) {
        if (value.is(Value::Kind::Caller)) found |= bit(static_cast<unsigned>(value.number()));
    };
    for_each_register(architecture.registers, [&](Register reg) { note(registers[reg]); });
    for (const Slot& slot : slots()) note(slot.content);
    return found;
}

}  // namespace symtype::code
