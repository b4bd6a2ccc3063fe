#pragma once

#include <array>
#include <span>

#include "code/value.h"

namespace symtype::code {

/// Eight bytes of the stack whose content is known.
struct Slot {
    Value address;
    Value content;
};

/// What holds before an instruction, on every path that reaches it.
class State {
public:
    enum class Mode : uint8_t {
        Tracked,
        Outermost,  ///< There is no caller.
        Undefined,  ///< Code with a special stack, for which no hint has been given.
    };

    State() = default;
    State(const State& other) { *this = other; }
    ~State() = default;
    /// Leaves out the unused slots, which are most of the bytes.
    State& operator=(const State& other);

    /// The state in which a function is entered.
    static State at_entry(const Architecture& architecture);

    std::array<Value, kRegisterCount> registers;
    /// The preserved registers whose caller's value was copied to a place that is not tracked.
    RegisterSet escaped = 0;
    Mode mode = Mode::Tracked;
    uint8_t signing_key = 0;  ///< 1 or 2 while the return address is signed.

    [[nodiscard]] std::span<const Slot> slots() const { return {slots_.data(), slot_count_}; }
    [[nodiscard]] Value load(Value address) const {
        for (const Slot& slot : slots()) {
            if (slot.address == address) return slot.content;
        }
        return {};
    }
    /// `address` must be on the stack.
    void store(Value address, unsigned width, Value content);
    void forget_slots_if(auto doomed) {
        size_t kept = 0;
        while (kept < slot_count_ && !doomed(slots_[kept])) ++kept;
        if (kept == slot_count_) return;
        note_loss(slots_[kept]);
        for (const Slot& slot : slots().subspan(kept + 1))
            doomed(slot) ? note_loss(slot) : void(slots_[kept++] = slot);
        slot_count_ = static_cast<uint8_t>(kept);
    }
    /// Changes whenever a slot with a caller's register or a pointer into the stack is overwritten or
    /// forgotten.
    [[nodiscard]] uint32_t losses() const { return losses_; }
    /// Forgets all that refers to an anchor, which is about to stand for another place.
    void forget_anchor(uint32_t anchor);

    /// Makes `anchor` stand for where a register points, and restates what is at a known distance from there.
    void move_anchor(Register reg, uint32_t anchor);

    /// Keeps what `other` agrees with. Returns whether that changed anything.
    bool meet(const State& other, const Architecture& architecture);

    /// A register that points at a known distance from this anchor, or kNoRegister.
    [[nodiscard]] Register register_at(uint32_t anchor, const Architecture& architecture) const;
    /// A slot that a register leads to, and that holds a pointer at a known distance from the CFA.
    [[nodiscard]] const Slot* slot_with_cfa(const Architecture& architecture) const;
    [[nodiscard]] bool knows_cfa(const Architecture& architecture) const {
        return register_at(Value::kCfa, architecture) != kNoRegister ||
               slot_with_cfa(architecture) != nullptr;
    }
    /// The preserved registers whose caller's value is in a register or a slot.
    [[nodiscard]] RegisterSet recoverable(const Architecture& architecture) const;

private:
    static constexpr size_t kMaxSlots = 40;

    void note_loss(const Slot& slot) {
        if (slot.content.is(Value::Kind::Caller) || slot.content.is(Value::Kind::Stack)) ++losses_;
    }

    uint8_t slot_count_ = 0;
    uint32_t losses_ = 0;
    std::array<Slot, kMaxSlots> slots_;
};

}  // namespace symtype::code
