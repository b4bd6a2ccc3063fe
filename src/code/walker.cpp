#include "code/walker.h"

#include <algorithm>

namespace symtype::code {
namespace {

constexpr unsigned kMaxPasses = 64;
constexpr size_t kMaxLateEdges = 24;
constexpr uint64_t kMaxStepsPerInstruction = 512;
constexpr uint64_t kMaxCases = 1 << 22;

/// Leaves a mark, for conclude() to find the first place where it happens.
void watch_cfa(const State& state, const Architecture& architecture, WalkResult& result) {
    if (!result.problems.empty() && result.problems.back().kind == Problem::Kind::LostCfa) return;
    if (!state.knows_cfa(architecture)) result.problems.push_back({Problem::Kind::LostCfa});
}

}  // namespace

/// Other files may call a global label within a function.
void Walker::for_each_inner_entry(const std::function<void(uint64_t)>& visit) const {
    if (routine_.kind != Routine::Kind::Function || !routine_.sized) return;
    for (const object::Symbol* label : program_->routines.labels_in(routine_.range)) {
        if (label->binding != STB_LOCAL && program_->routines.data_around(label->address) == nullptr)
            visit(label->address);
    }
}

WalkResult Walker::walk(const Program& program, const Routine& routine) {
    program_ = &program;
    architecture_ = &program.image.architecture();
    routine_ = routine;
    graph_.reset(program, routine);
    interpreter_.reset(*architecture_);
    indirect_jumps_.clear();
    late_edges_.clear();
    tables_.clear();
    taken_.clear();
    guessed_jump_ = kNone;
    steps_ = cases_read_ = 0;

    graph_.add_root(routine.range.start);
    for (const Hint& hint : program.facts.hints_in(routine.range)) graph_.add_root(hint.address);
    for_each_inner_entry([&](uint64_t address) { graph_.add_root(address); });
    for (unsigned pass = 0; pass < kMaxPasses; ++pass) {
        run_pass();
        gather();
        if (has_worked_too_long() || graph_.overflowed()) break;
        if (must_restart_ || guess_jump_targets()) continue;
        conclude();
        return std::move(result_);
    }
    reached_blocks_.clear();
    return {.problems = {{Problem::Kind::TooComplex, routine.range.start}},
            .reached = {routine.range},
            .written = architecture_->scratch()};
}

bool Walker::has_worked_too_long() const {
    return steps_ > kMaxStepsPerInstruction * graph_.size() || cases_read_ > kMaxCases;
}

void Walker::run_pass() {
    result_ = {};
    blocks_.clear();
    visited_.clear();
    queue_ = {};
    weak_edges_.clear();
    weak_states_.clear();
    saved_states_.clear();
    widened_.clear();
    origin_ = kNone;
    must_restart_ = false;

    State state = State::at_entry(*architecture_);
    if (routine_.kind == Routine::Kind::Special) state.mode = State::Mode::Undefined;
    enter(add_root(routine_.range.start), state);
    drain();
    // A hint is also a way in, for code that is entered in ways that cannot be seen.
    state.mode = State::Mode::Undefined;
    for (const Hint& hint : program_->facts.hints_in(routine_.range)) {
        const Index index = graph_.find(hint.address);
        if (blocks_[graph_[index].block].reached) continue;
        enter(index, state);
        drain();
    }
    for_each_inner_entry([&](uint64_t address) {
        const Index index = graph_.find(address);
        if (blocks_[graph_[index].block].reached) return;
        enter(index, State::at_entry(*architecture_));
        drain();
    });
}

void Walker::drain() {
    do {
        while (!queue_.empty()) {
            if (has_worked_too_long()) return;
            const Index block = queue_.top().second;
            queue_.pop();
            blocks_[block].queued = false;
            run_block(block);
        }
    } while (take_weak_edge());
}

Walker::Index Walker::add_root(uint64_t address) {
    const size_t known = graph_.leaders().size();
    const Index index = graph_.add_root(address);
    visited_.resize(graph_.size());
    // A block that has been run through cannot be split: its second half has no state of its own.
    for (const Index leader : graph_.leaders().subspan(known))
        must_restart_ = must_restart_ || visited_[leader];
    blocks_.resize(graph_.leaders().size());
    if (states_.size() < blocks_.size()) states_.resize(blocks_.size());
    return index;
}

RegisterSet Walker::clobbered_by(const Instruction& call) const {
    if (call.flow != Flow::Call || program_->summaries.empty()) return architecture_->scratch();
    const uint32_t callee = program_->routines.index_at(call.target);
    if (callee >= program_->summaries.size()) return architecture_->scratch();
    return program_->summaries[callee].clobbers | bit(architecture_->return_address);
}

void Walker::run_block(Index block) {
    State& state = scratch_ = states_[block];
    origin_ = blocks_[block].origin;
    interpreter_.start_block();
    const Value& top = state.registers[architecture_->stack_pointer];
    if (!top.is_at(Value::kCfa)) watch_cfa(state, *architecture_, result_);
    Index last_real = kNone;
    Onward onward = Onward::Surely;
    for (Index index = graph_.leaders()[block];;) {
        ++steps_;
        blocks_[block].last = index;
        const Instruction& instruction = graph_[index].instruction;
        result_.written |= instruction.clobbers | instruction.assigns;
        if ((instruction.target != 0 || instruction.is_call()) && !visited_[index]) note_target(instruction);
        visited_[index] = true;
        step(index, state);
        if (!top.is_at(Value::kCfa) &&
            (instruction.effect_count != 0 || instruction.clobbers != 0 || instruction.is_call()))
            watch_cfa(state, *architecture_, result_);
        if (instruction.mark != Mark::Padding ||
            (instruction.flow != Flow::Next && onward == Onward::Surely)) {
            last_real = index;
            onward = Onward::Surely;
        }
        const Effect& first = instruction.effect_storage[0];
        if (const Value made = state.registers[first.reg];
            made.is(Value::Kind::Constant) && first.op == Op::Add && instruction.effect_count != 0)
            note_address(instruction, static_cast<uint64_t>(made.number()));
        if (instruction.flow != Flow::Next) onward = go_on(index, state);
        if (onward == Onward::Never) return;

        const Index next = graph_[index].next;
        if (next == kNone) return run_off_end(index, last_real, onward, state);
        if (graph_[next].block == kNone) {
            index = next;
            continue;
        }

        return onward == Onward::Perhaps ? offer(last_real, next, false, state) : follow(next, state);
    }
}

/// Follows an instruction's edges, except the one to the next instruction. Returns whether that is taken.
Walker::Onward Walker::go_on(Index index, State& state) {
    const Node node = graph_[index];  // The graph may grow.
    const Instruction& instruction = node.instruction;
    const auto go_to_target = [&](const State& taken) {
        node.target != kNone ? follow(node.target, taken) : jump(index, instruction.target, taken);
    };
    switch (instruction.flow) {
        case Flow::Jump:
            go_to_target(state);
            return Onward::Never;
        case Flow::Branch:
            if (!interpreter_.learns_from(instruction.condition)) {
                go_to_target(state);
            } else {
                State taken = state;
                interpreter_.assume(instruction.condition, true, taken);
                interpreter_.assume(instruction.condition, false, state);
                go_to_target(taken);
            }
            return Onward::Surely;
        case Flow::Call:
        case Flow::IndirectCall:
            if (node.landing_pad != kNone) {
                State unwound = state;
                Value& top = unwound.registers[architecture_->stack_pointer];
                top = top.plus(program_->facts.pushed_arguments_at(node.address));
                offer(index, node.landing_pad, true, unwound);
            }
            return node.next != kNone || node.end() >= graph_.range_around(node.address).end ? Onward::Perhaps
                                                                                             : Onward::Never;
        case Flow::Breakpoint:
            return Onward::Perhaps;
        case Flow::SystemCall:
            for (const uint8_t number : architecture_->final_system_calls) {
                if (state.registers[kTemporary] == Value::constant(number)) return Onward::Perhaps;
            }
            return Onward::Surely;
        case Flow::IndirectJump:
            jump_indirectly(index, state);
            return Onward::Never;
        case Flow::Return:
            result_.has_return = true;
            leave(index, state);
            return Onward::Never;
        case Flow::Invalid:
            report({Problem::Kind::Undecodable, node.address});
            return Onward::Never;
        default:
            return Onward::Never;
    }
}

int64_t Walker::depth(const State& state) const {
    return -state.registers[architecture_->stack_pointer].offset() - architecture_->pushed_by_call;
}

const State* Walker::saved_before(uint64_t address) const {
    const auto after = saved_states_.upper_bound(address);
    return after == saved_states_.begin() ? nullptr : &std::prev(after)->second;
}

bool Walker::apply_hints(Index index, State& state) {
    const uint64_t address = graph_[index].address;
    for (const Hint& hint : program_->facts.hints_in({address, address + 1})) {
        apply_hint(hint, *architecture_, hint_anchor(index), state);
        if (hint.kind == Hint::Kind::Save) saved_states_[address] = state;
        if (hint.kind != Hint::Kind::Restore) continue;
        const State* saved = saved_before(address);
        if (saved == nullptr) {
            report({Problem::Kind::UnmatchedHint, address});
            return false;
        }
        state = *saved;
    }
    return true;
}

void Walker::follow(Index index, const State& state) {
    if (program_->facts.hints.empty()) return join(index, state);
    const uint64_t address = graph_[index].address;
    for (const Hint& hint : program_->facts.hints_in({address, address + 1})) {
        // After these, an author describes a new frame on purpose.
        if (state.mode != State::Mode::Tracked || hint.kind == Hint::Kind::Undefined ||
            hint.kind == Hint::Kind::EndOfStack)
            break;
        if (const auto problem = contradiction(hint, *architecture_, state, saved_before(address)))
            report(*problem);
    }
    enter(index, state);
}

void Walker::enter(Index index, const State& state) {
    if (program_->facts.hints.empty()) return join(index, state);
    State hinted = state;
    if (apply_hints(index, hinted)) join(index, hinted);
}

void Walker::join(Index index, const State& state) {
    const Node& node = graph_[index];
    Block& block = blocks_[node.block];
    State& known = states_[node.block];
    const Register sp = architecture_->stack_pointer;
    const auto conflict = [&](const Problem& problem) {
        blame(block.origin);
        report(problem);
    };
    if (!block.reached || (known.mode == State::Mode::Undefined && state.mode != known.mode)) {
        block.reached = true;
        block.origin = origin_;
        known = state;
    } else if (state.mode != State::Mode::Tracked || known.mode != state.mode) {
        return;
    } else if (known.signing_key != state.signing_key) {
        return conflict({Problem::Kind::SignConflict, node.address});
    } else if (known.registers[sp] == state.registers[sp]) {
        if (!known.meet(state, *architecture_)) return;
    } else {
        // The stack pointer may differ, as after a conditional alloca, if something else leads to the CFA.
        const uint32_t anchor = join_anchor(index);
        const bool was_widened = known.registers[sp].is_at(anchor);
        State merged = known;
        merged.forget_anchor(anchor);
        bool changed = merged.meet(state, *architecture_);
        merged.registers[sp] = Value::stack(anchor, 0);
        if (known.registers[sp].is_at(Value::kCfa) && state.registers[sp].is_at(Value::kCfa)) {
            const Problem problem{Problem::Kind::Conflict, node.address, depth(known), depth(state)};
            if (!merged.knows_cfa(*architecture_)) return conflict(problem);
            widened_.emplace(anchor, problem);
        } else if (!merged.knows_cfa(*architecture_)) {
            // Paths that each made a stack of their own may have laid it out alike.
            State moved = state;
            moved.move_anchor(sp, anchor);
            merged = known;
            merged.move_anchor(sp, anchor);
            changed = merged.meet(moved, *architecture_);
        }
        if (was_widened && !changed) return;
        known = merged;
    }
    if (!block.queued) queue_.emplace(node.address, node.block);
    block.queued = true;
}

void Walker::offer(Index from, Index to, bool is_extra, const State& state) {
    const bool is_late = std::ranges::find(late_edges_, from) != late_edges_.end();
    if (blocks_[graph_[to].block].reached) return try_weak_edge(from, to, is_extra, state);
    const int rank = is_extra ? 0 : is_late ? 2 : 1;
    const auto [entry, is_new] =
        weak_edges_.try_emplace({rank, graph_[from].address, to},
                                WeakEdge{from, to, is_extra, static_cast<uint32_t>(weak_states_.size())});
    if (is_new) weak_states_.emplace_back();
    weak_states_[entry->second.state] = state;
}

bool Walker::take_weak_edge() {
    if (weak_edges_.empty()) return false;
    const WeakEdge edge = weak_edges_.extract(weak_edges_.begin()).mapped();
    origin_ = edge.is_extra ? kNone : edge.from;
    try_weak_edge(edge.from, edge.to, edge.is_extra, weak_states_[edge.state]);
    return true;
}

void Walker::try_weak_edge(Index from, Index to, bool is_extra, const State& state) {
    const Node& target = graph_[to];
    const State& known = states_[target.block];
    const bool is_hinted = !program_->facts.hints_in({target.address, target.address + 1}).empty();
    if (!blocks_[target.block].reached || is_hinted || known.mode != State::Mode::Tracked ||
        state.mode != known.mode) {
        return enter(to, state);
    }
    const Value mine = known.registers[architecture_->stack_pointer];
    const Value theirs = state.registers[architecture_->stack_pointer];
    const bool both_known = mine.is_at(Value::kCfa) && theirs.is_at(Value::kCfa);
    const bool depths_differ = both_known && mine != theirs;
    if (!depths_differ && known.signing_key == state.signing_key) {
        State merged = known;
        if (!merged.meet(state, *architecture_)) return;
        if (merged.recoverable(*architecture_) == known.recoverable(*architecture_) &&
            merged.knows_cfa(*architecture_) == known.knows_cfa(*architecture_)) {
            return enter(to, state);
        }
    }
    // The edge that came first may be the impossible one.
    if (blocks_[target.block].origin != from) blame(blocks_[target.block].origin);
    const Instruction& call = graph_[from].instruction;
    if (!is_extra && depths_differ && call.is_call()) {
        result_.doubts.push_back({call.flow == Flow::Call ? call.target : 0,
                                  graph_[from].address,
                                  {Problem::Kind::Conflict, target.address, depth(known), depth(state)}});
    }
}

void Walker::blame(Index origin) {
    if (origin == kNone || must_restart_ || late_edges_.size() == kMaxLateEdges) return;
    if (std::ranges::find(late_edges_, origin) != late_edges_.end()) return;
    late_edges_.push_back(origin);
    must_restart_ = true;
}

void Walker::report(const Problem& problem) {
    blame(origin_);
    result_.problems.push_back(problem);
}

}  // namespace symtype::code
