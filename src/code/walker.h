#pragma once

// The stack analysis of one routine: abstract interpretation over its flow graph, until no state changes.
//
// The hard part is that code does not say which calls return. After a call that does not, a compiler puts
// whatever block it likes, with whatever stack. So an edge from a call into a block that has other ways in is
// "weak". It waits until those have been tried, and is dropped if it does not fit them. If it had to go first
// and trouble follows, the walk starts again with that edge last in line.

#include <deque>
#include <map>
#include <queue>

#include "code/flow_graph.h"
#include "code/interpreter.h"
#include "code/problem.h"

namespace symtype::code {

/// A call or trap that has to be one which never returns, or else the code is faulty.
struct Doubt {
    uint64_t callee = 0;  ///< Zero if it is not a direct call.
    uint64_t address = 0;
    Problem otherwise;
    bool without_frame = false;  ///< Of a final call: the stack is as the function found it.
};

/// What a walk found, besides the states.
struct WalkResult {
    std::vector<Problem> problems;
    std::vector<Doubt> doubts;
    std::vector<Range> reached;        ///< Sorted and merged.
    std::vector<Range> tables;         ///< Of switches.
    std::vector<uint64_t> callees;     ///< In this file, by direct call or tail call.
    std::vector<uint64_t> continued;   ///< Starts of routines that it ran into or jumped to with a frame.
    std::vector<uint64_t> data_read;   ///< Addresses in code sections.
    std::vector<uint64_t> taken;       ///< Addresses in code sections that it computes.
    std::vector<uint64_t> data_taken;  ///< In a linked file, those in other sections.
    RegisterSet written = 0;           ///< By its own instructions, and by callees in other files.
    RegisterSet broken = 0;            ///< Callee-saved registers that it leaves changed.
    bool has_return = false;
    bool has_gaps = false;  ///< Its range holds dead code or data.
};

/// Keeps its memory from one routine to the next. Each thread needs its own.
class Walker {
public:
    using Node = FlowGraph::Node;

    /// The program must outlive any use of replay() and graph().
    WalkResult walk(const Program& program, const Routine& routine);

    /// Calls `visit(node, state before it)` for each instruction that the last walk reached, by address.
    /// For a call it is the state that lasts while the callee runs, since that is what an unwinder meets.
    void replay(auto visit) {
        for (const Index block : reached_blocks_) {
            scratch_ = states_[block];
            interpreter_.start_block();
            for (Index index = graph_.leaders()[block];; index = graph_[index].next) {
                const Instruction& instruction = graph_[index].instruction;
                if (instruction.is_call()) step(index, scratch_);
                visit(graph_[index], std::as_const(scratch_));
                if (index == blocks_[block].last) break;
                if (!instruction.is_call()) step(index, scratch_);
                if (interpreter_.learns_from(instruction.condition))
                    interpreter_.assume(instruction.condition, false, scratch_);
            }
        }
    }
    FlowGraph& graph() { return graph_; }

private:
    using Index = FlowGraph::Index;
    static constexpr Index kNone = FlowGraph::kNone;

    // Each instruction has anchors of its own: for what it computes, for a join before it, and two for a
    // hint.
    static uint32_t result_anchor(Index index) { return 4 * index + 1; }
    static uint32_t join_anchor(Index index) { return 4 * index + 2; }
    static uint32_t hint_anchor(Index index) { return 4 * index + 3; }

    struct Block {
        bool reached = false;
        bool queued = false;
        Index last = kNone;
        Index origin = kNone;  ///< The latest weak edge on the path that came first, by its source.
    };
    struct WeakEdge {
        Index from;
        Index to;
        bool is_extra;
        uint32_t state;
    };
    struct IndirectJump {
        std::vector<Index> targets;
        Value last_seen;
        bool saw_unknown = false;
        bool has_frame = false;
    };

    // walker.cpp: the order of visits, and joins.
    void for_each_inner_entry(const std::function<void(uint64_t)>& visit) const;
    [[nodiscard]] bool has_worked_too_long() const;
    void run_pass();
    void drain();
    bool take_weak_edge();
    void run_block(Index block);
    enum class Onward : uint8_t { Never, Perhaps, Surely };
    Onward go_on(Index index, State& state);
    [[gnu::always_inline]] void step(Index index, State& state) {
        const Instruction& instruction = graph_[index].instruction;
        interpreter_.execute(instruction, result_anchor(index), state);
        if (instruction.is_call()) interpreter_.return_from_call(clobbered_by(instruction), state);
    }
    Index add_root(uint64_t address);
    /// For an edge that is certain, so that the hints at its end have to agree with it.
    void follow(Index index, const State& state);
    void enter(Index index, const State& state);
    void join(Index index, const State& state);
    void offer(Index from, Index to, bool is_extra, const State& state);
    void try_weak_edge(Index from, Index to, bool is_extra, const State& state);
    [[nodiscard]] bool apply_hints(Index index, State& state);
    [[nodiscard]] const State* saved_before(uint64_t address) const;
    void blame(Index origin);
    void report(const Problem& problem);
    [[nodiscard]] int64_t depth(const State& state) const;
    [[nodiscard]] RegisterSet clobbered_by(const Instruction& call) const;

    // walker_exits.cpp: the ways out of a routine, and what is concluded at the end.
    void jump(Index index, uint64_t target, const State& state);
    void jump_indirectly(Index index, const State& state);
    void run_off_end(Index index, Index last_real, Onward onward, const State& state);
    void leave(Index index, const State& state);
    [[nodiscard]] bool has_bare_stack(const State& state) const;
    [[nodiscard]] bool has_frame(const State& state) const;
    bool guess_jump_targets();
    void gather();
    void note_target(const Instruction& instruction);
    void note_address(const Instruction& instruction, uint64_t address);
    [[nodiscard]] std::vector<Range> unreached();
    void conclude();

    const Program* program_ = nullptr;
    const Architecture* architecture_ = nullptr;
    Routine routine_;
    FlowGraph graph_;
    Interpreter interpreter_;
    WalkResult result_;

    // These last for all passes over a routine.
    std::map<Index, IndirectJump> indirect_jumps_;
    std::vector<Index> late_edges_;
    std::vector<Range> tables_;
    std::vector<uint64_t> taken_;
    Index guessed_jump_ = kNone;
    uint64_t steps_ = 0;
    uint64_t cases_read_ = 0;

    // These last for one pass.
    std::vector<Block> blocks_;
    std::vector<State> states_;  ///< By block. It only grows.
    std::vector<bool> visited_;  ///< By node.
    std::priority_queue<std::pair<uint64_t, Index>, std::vector<std::pair<uint64_t, Index>>, std::greater<>>
        queue_;
    std::map<std::tuple<int, uint64_t, Index>, WeakEdge> weak_edges_;
    std::deque<State> weak_states_;
    std::map<uint64_t, State> saved_states_;
    std::map<uint32_t, Problem> widened_;  ///< By anchor: the joins where the stack pointer was given up.
    std::vector<Index> reached_blocks_;
    Index origin_ = kNone;
    bool must_restart_ = false;
    State scratch_;
};

}  // namespace symtype::code
