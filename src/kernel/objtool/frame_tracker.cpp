#include "kernel/objtool/frame_tracker.h"

#include <algorithm>
#include <elf.h>

namespace symtype::objtool {
namespace {

using code::bit;
using code::Effect;
using code::kNoRegister;
using code::Op;
using code::Register;
using code::Value;
using Trouble = FrameTracker::Trouble;

/// What an instruction does with the frame, read from its effects before they are applied.
struct Traffic {
    Register stored = kNoRegister;
    Register loaded = kNoRegister;
    Value stored_at;
    Value loaded_from;
    int64_t adjustment = 0;        ///< Of the stack pointer, by a constant.
    const Effect* last = nullptr;  ///< That gives the stack pointer a value.
    bool computes_frame_pointer = false;
    bool copies_stack_pointer = false;  ///< To the frame pointer.

    Traffic(const code::Instruction& instruction, const TrackedFrame& tracked) {
        const bool has_frame_pointer = tracked.frame.base == kBp || tracked.frame.is_realigned();
        for (const Effect& effect : instruction.effects()) {
            const bool is_plain = effect.index == kNoRegister && effect.width == 8;
            const bool in_frame =
                is_plain &&
                (effect.base == kSp || (effect.base == kBp && (has_frame_pointer || effect.op == Op::Load)));
            const Value address =
                in_frame ? tracked.state.registers[effect.base].plus(effect.value) : Value();
            if (effect.op == Op::Store) {
                if (address.known()) std::tie(stored, stored_at) = std::pair(effect.reg, address);
                continue;
            }
            if (effect.op == Op::Load && address.known())
                std::tie(loaded, loaded_from) = std::pair(effect.reg, address);
            if (effect.reg == kSp) last = &effect;
            if (effect.op != Op::Add || !is_plain) continue;
            if (effect.base == code::kTemporary && loaded == code::kTemporary) loaded = effect.reg;
            if (effect.base == kSp && effect.reg == kSp) adjustment += effect.value;
            if (effect.reg == kBp && effect.base < code::kTemporary &&
                (effect.base != kBp || effect.value != 0))
                computes_frame_pointer = true;
            // A LEA may hit the same place by chance, as the end of an array.
            if (effect.reg == kBp && effect.base == kSp && effect.value == 0) copies_stack_pointer = true;
        }
    }

    /// Whether the stack pointer is computed from a register. One that is loaded, as in a switch of tasks, is
    /// taken to point into a frame that is laid out alike.
    [[nodiscard]] bool computes_stack_pointer() const {
        return last != nullptr && last->width == 8 && last->op != Op::Load && last->base < code::kTemporary;
    }
};

int32_t distance_to_cfa(Value place) { return static_cast<int32_t>(-place.offset()); }

Value* save_slot(Frame& frame, Register reg) {
    const auto* found = std::ranges::find(Frame::kCalleeSaved, reg);
    return found == Frame::kCalleeSaved.end()
               ? nullptr
               : &frame.saved[static_cast<size_t>(found - Frame::kCalleeSaved.begin())];
}

void note_saves(const Traffic& traffic, Frame& frame) {
    // In a realigned frame these two are described from the frame pointer, once that is set.
    const bool is_early = frame.is_realigned() && (traffic.stored == kBp || traffic.stored == frame.holder);
    if (Value* slot = save_slot(frame, traffic.stored); slot != nullptr && !slot->known() && !is_early)
        *slot = traffic.stored_at;
    if (Value* slot = save_slot(frame, traffic.loaded); slot != nullptr && *slot == traffic.loaded_from)
        *slot = {};
    if (traffic.stored == kBp && traffic.adjustment != 0 && frame.base != kBp)
        frame.misuses_frame_pointer = true;
}

Trouble follow_stack_pointer(const Traffic& traffic, const code::State& state, Frame& frame) {
    const Value top = state.registers[kSp];
    if (top.is_at(Value::kCfa)) {
        frame.is_indirect = false;
        if (traffic.copies_stack_pointer && state.registers[kBp] == frame.saved_frame_pointer()) {
            frame.base = kBp;
            frame.misuses_frame_pointer = false;
        }
        frame.offset = distance_to_cfa(state.registers[frame.base]);
        return Trouble::None;
    }
    if (traffic.last == nullptr) return Trouble::None;
    if (frame.is_indirect) return Trouble::StackPointer;
    if (traffic.last->op == Op::And) {
        for (const Register reg : {kR10, kR13, kDi, kDx, kAx}) {
            if (state.registers[reg] != Value::cfa()) continue;
            frame.base = frame.holder = reg;
            frame.offset = 0;
            return Trouble::None;
        }
        return Trouble::Realignment;
    }
    if (const Value old_top = state.load(top); old_top.is_at(Value::kCfa)) {
        frame.is_indirect = true;
        frame.offset = distance_to_cfa(old_top);
        return Trouble::None;
    }
    if (traffic.last->op != Op::Add || traffic.last->index != kNoRegister || traffic.last->value != 0)
        return Trouble::StackPointer;
    frame.base = kNoRegister;  // until a hint describes the new stack
    frame.offset = 0;
    return Trouble::None;
}

void follow_frame_pointer(const Traffic& traffic, Value record, code::State& state, Frame& frame) {
    if (state.registers[kBp] == Value::cfa().plus(-frame.offset)) return;
    if (traffic.computes_frame_pointer) {
        frame.base = kNoRegister;
        frame.offset = 0;
        return;
    }
    const bool is_popped_blindly = traffic.adjustment != 0 && !traffic.loaded_from.is_at(Value::kCfa);
    if (traffic.loaded != kBp || (traffic.loaded_from != record && record.known() && !is_popped_blindly))
        return;
    Value& top = state.registers[kSp];
    if (!top.is_at(Value::kCfa)) top = Value::cfa().plus(8 - int64_t{frame.offset});
    *save_slot(frame, kBp) = {};
    frame.base = kSp;
    frame.offset = distance_to_cfa(top);
}

void follow_realigned_frame(const Traffic& traffic, code::State& state, Frame& frame) {
    const Value frame_pointer = state.registers[kBp];
    if (state.registers[kSp].is_at(Value::kCfa)) {
        frame.base = kSp;
        frame.holder = kNoRegister;
        frame.is_indirect = false;
        frame.offset = distance_to_cfa(state.registers[kSp]);
    } else if (traffic.copies_stack_pointer && !frame.saved_frame_pointer().known()) {
        *save_slot(frame, kBp) = frame_pointer;
        frame.misuses_frame_pointer = false;
    } else if (traffic.stored == frame.holder && !frame.is_indirect &&
               frame_pointer.is_at(traffic.stored_at.anchor())) {
        frame.base = kBp;
        frame.is_indirect = true;
        frame.offset = static_cast<int32_t>(traffic.stored_at.offset() - frame_pointer.offset());
    } else if (traffic.loaded == frame.holder && frame.is_indirect &&
               traffic.loaded_from == frame_pointer.plus(frame.offset)) {
        frame.base = frame.holder;
        frame.is_indirect = false;
        frame.offset = 0;
    }
}

}  // namespace

void TrackedFrame::reset(const Frame& rule, uint32_t anchor) {
    frame = rule;
    state = {};
    pointers = 0;
    const bool is_placed = rule.base == kSp && !rule.is_indirect;
    state.registers[kSp] = is_placed ? Value::cfa().plus(-rule.offset) : Value::stack(anchor, 0);
    if (rule.base == kSp && rule.is_indirect)
        state.store(state.registers[kSp], 8, Value::cfa().plus(-rule.offset));
}

bool TrackedFrame::is_unwound() const {
    Frame entry = Frame::at_entry();
    entry.type = frame.type;
    return frame.agrees_with(entry);
}

void FrameTracker::reset() { interpreter_.reset(*code::Architecture::of(EM_X86_64)); }

Trouble FrameTracker::step(const code::Instruction& instruction, uint32_t anchor, TrackedFrame& tracked) {
    Frame& frame = tracked.frame;
    code::State& state = tracked.state;
    if (frame.is_frozen) return Trouble::None;
    if (frame.base == kNoRegister)
        return (instruction.assigns & bit(kSp)) != 0 ? Trouble::NoFrame : Trouble::None;
    if (frame.base != kSp && !frame.is_indirect)
        state.registers[frame.base] = Value::cfa().plus(-frame.offset);

    const Traffic traffic(instruction, tracked);
    if (frame.type == FrameType::Registers || frame.type == FrameType::PartialRegisters) {
        // Entry code moves whole frames between stacks, and its hints say all but the pushes and pops.
        if (frame.base == kSp) frame.offset = static_cast<int32_t>(frame.offset - traffic.adjustment);
        return Trouble::None;
    }

    const Value old_top = state.registers[kSp];
    interpreter_.execute(instruction, anchor, state);
    tracked.pointers = 0;
    for (Register reg = 0; reg < 16; ++reg) {
        if (!state.registers[reg].is(Value::Kind::Stack)) state.registers[reg] = {};
        tracked.pointers |= static_cast<uint16_t>(unsigned{state.registers[reg].known()} << reg);
    }
    Value& top = state.registers[kSp];
    if (top.is_at(anchor) && !traffic.computes_stack_pointer()) top = old_top.plus(traffic.adjustment);

    const Value frame_record = frame.saved_frame_pointer();
    note_saves(traffic, frame);
    if (frame.is_realigned()) {
        follow_realigned_frame(traffic, state, frame);
    } else if (frame.base == kSp) {
        return follow_stack_pointer(traffic, state, frame);
    } else if (frame.base == kBp && !frame.is_indirect) {
        follow_frame_pointer(traffic, frame_record, state, frame);
    }
    return Trouble::None;
}

Trouble FrameTracker::move_stack(int64_t bytes, TrackedFrame& tracked) {
    code::Instruction instruction;
    instruction.add({.reg = kSp, .base = kSp, .value = bytes});
    return step(instruction, UINT32_MAX >> 3, tracked);
}

}  // namespace symtype::objtool
