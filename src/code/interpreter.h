#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "code/instruction.h"
#include "code/state.h"

namespace symtype::code {

/// How a value comes from an entry of an array in memory: origin + (entry << shift).
struct Table {
    uint64_t address = 0;
    uint64_t origin = 0;
    uint32_t max_count = 0;  ///< Zero if nothing bounds the index.
    uint8_t width = 0;
    uint8_t shift = 0;
    bool is_signed = false;

    bool operator==(const Table&) const = default;
};

/// Applies instructions to states.
class Interpreter {
public:
    /// Begins a new routine: the tables of the last one are forgotten.
    void reset(const Architecture& architecture);
    /// Begins a basic block, where the flags are unknown.
    void start_block() { forget_comparison(); }

    /// Applies all but what a callee does. `anchor` is for a new place on the stack, if one is needed.
    void execute(const Instruction& instruction, uint32_t anchor, State& state) {
        if (!instruction.keeps_flags) forget_comparison();
        if (instruction.effect_count != 0) apply_effects(instruction, anchor, state);
        if (((instruction.clobbers | instruction.assigns) & compared_) != 0) forget_comparison();
        if ((instruction.escapes | (instruction.clobbers & bit(architecture_->stack_pointer))) != 0)
            [[unlikely]]
            return lose_track(instruction, anchor, state);
        for_each_register(instruction.clobbers, [&](Register reg) { state.registers[reg] = {}; });
    }
    /// Applies what a callee does, which may change the registers `clobbered`.
    void return_from_call(RegisterSet clobbered, State& state) const;
    [[nodiscard]] bool learns_from(Condition condition) const {
        if (condition == Condition::Other || compared_ == 0) return false;
        if (comparison_.index == kNoRegister) return condition >= Condition::Above;
        return comparison_.base == architecture_->stack_pointer ||
               comparison_.index == architecture_->stack_pointer;
    }
    /// Adds what follows from a branch being taken or not.
    void assume(Condition condition, bool taken, State& state) const;

    [[nodiscard]] const Table& table(Value value) const {
        return tables_[static_cast<size_t>(value.number())];
    }

private:
    struct TableHash {
        size_t operator()(const Table& table) const {
            return table.address + table.origin * 31 + table.max_count;
        }
    };

    void forget_comparison() { compared_ = 0; }
    void apply_effects(const Instruction& instruction, uint32_t anchor, State& state);
    void lose_track(const Instruction& instruction, uint32_t anchor, State& state);
    Value new_place(uint32_t anchor, State& state);
    Value intern(const Table& table);
    Value sum_with_index(const Effect& effect, const State& state);
    Value sum(const Effect& effect, const State& state);
    Value load_entry(const Effect& effect, const State& state);
    Value load(const Effect& effect, const State& state);
    Value extend(const Effect& effect, Value value);
    void store(const Effect& effect, uint32_t anchor, State& state);
    void transfer_several(Effect effect, uint32_t anchor, State& state);

    const Architecture* architecture_ = nullptr;
    Effect comparison_;
    RegisterSet compared_ = 0;  ///< Its registers, or none if the flags no longer come from it.
    std::vector<Table> tables_;
    boost::unordered_flat_map<Table, uint32_t, TableHash> table_ids_;
};

}  // namespace symtype::code
