#include <algorithm>

#include "code/switch_table.h"
#include "code/walker.h"
#include "support/sorting.h"

namespace symtype::code {
namespace {}  // namespace

bool Walker::has_bare_stack(const State& state) const {
    return state.registers[architecture_->stack_pointer] == Value::cfa(-architecture_->pushed_by_call);
}

bool Walker::has_frame(const State& state) const {
    if (state.mode != State::Mode::Tracked) return false;
    const Register link = architecture_->return_address;
    return !has_bare_stack(state) ||
           (!architecture_->is_x86() && state.registers[link] != Value::caller(link));
}

void Walker::leave(Index index, const State& state) {
    if (state.mode != State::Mode::Tracked || routine_.kind == Routine::Kind::Special) return;
    const uint64_t address = graph_[index].address;
    const bool returns = graph_[index].instruction.flow == Flow::Return;
    const Value top = state.registers[architecture_->stack_pointer];
    if (!top.is_at(Value::kCfa)) {
        const auto widened = widened_.find(top.anchor());
        if (widened != widened_.end()) return report(widened->second);
        return report(
            {state.knows_cfa(*architecture_) ? Problem::Kind::Unrestored : Problem::Kind::UnknownExit,
             address});
    }
    const int64_t left = depth(state) + (returns ? architecture_->pushed_by_call : 0);
    if (left != 0) return report({Problem::Kind::Unbalanced, address, left});
    if (state.signing_key != 0) report({Problem::Kind::StillSigned, address});

    RegisterSet changed = 0;
    const Register link = architecture_->return_address;
    for_each_register(architecture_->callee_saved, [&](Register reg) {
        if (state.registers[reg] != Value::caller(reg)) changed |= bit(reg);
    });
    const Value destination = returns                   ? state.registers[kTemporary]
                              : architecture_->is_x86() ? state.load(top)
                                                        : state.registers[link];
    // On x86-64, a call to a label that returns to another address is how a retpoline jumps.
    const bool may_be_retpoline = architecture_->is_x86() && routine_.kind == Routine::Kind::Subroutine;
    if (destination != Value::caller(link) && !may_be_retpoline) changed |= bit(link);
    if ((changed & state.escaped) != 0)
        report(
            {.kind = Problem::Kind::UnknownExit, .address = address, .registers = changed & state.escaped});
    changed &= ~state.escaped;
    if (changed != 0) report({.kind = Problem::Kind::Clobbered, .address = address, .registers = changed});
    result_.broken |= changed;
}

/// A jump that the graph did not follow by itself.
void Walker::jump(Index index, uint64_t target, const State& state) {
    const uint64_t address = graph_[index].address;
    const Routine* routine = program_->routines.at(target);
    const bool is_code = !program_->image.code_at(target).empty();
    if (routine == nullptr && target == graph_.range_around(address).end) {
        // A compiler's way to say that a branch is never taken.
        if (!is_code || graph_.decode(target).mark == Mark::Padding) return;
    } else if (routine != nullptr && target == graph_.range_around(address).end &&
               graph_[index].instruction.flow == Flow::Branch) {
        if (routine->kind == Routine::Kind::Part ? !program_->routines.may_belong_to(*routine, routine_)
                                                 : has_frame(state))
            return;
    }
    if (routine != nullptr && routine->kind == Routine::Kind::Function && has_frame(state)) {
        // The same at the end of a cold part, or in an empty one, where a linker has put the next function.
        const Routine* before = program_->routines.around(target - 1);
        if (routine->symbol == nullptr ||
            (before != nullptr && before->kind == Routine::Kind::Part && before->range.end == target))
            return;
    }
    const Image::Region* region = program_->image.region_at(target);
    if (program_->routines.data_around(target) != nullptr ||
        (region != nullptr && (region->section->flags & SHF_EXECINSTR) == 0)) {
        return report({Problem::Kind::EntersData, address, static_cast<int64_t>(target)});
    }
    const bool continues =
        routine == nullptr || routine->kind == Routine::Kind::Part ||
        (routine->kind != Routine::Kind::Special && routine->is_private() && has_frame(state));
    if (is_code && continues) {
        if (routine != nullptr) result_.continued.push_back(target);
        return follow(add_root(target), state);
    }
    if (routine != nullptr && routine->kind == Routine::Kind::Special && has_frame(state)) return;
    if (is_code) result_.callees.push_back(target);
    if (!is_code) result_.written |= architecture_->scratch();
    if (program_->facts.never_returns(program_->image.external_name(target))) return;
    leave(index, state);
}

void Walker::run_off_end(Index index, Index last_real, Onward onward, const State& state) {
    const uint64_t end = graph_[index].end();
    const uint64_t next = graph_.skip_padding(end, program_->routines.end_of_space(end - 1));
    const Node last = graph_[last_real != kNone ? last_real : index];
    const Problem problem{Problem::Kind::FallsThrough, last.address, static_cast<int64_t>(next)};
    if (onward == Onward::Perhaps) {
        if (last.instruction.flow == Flow::Call)
            result_.doubts.push_back({last.instruction.target, last.address, problem, has_bare_stack(state)});
        return;
    }
    // Nothing but padding after a label: a compiler's way to say that it is never reached.
    if (last_real == kNone && graph_[index].address != routine_.range.start && routine_.sized) return;
    if (program_->routines.data_around(next) != nullptr)
        return report({Problem::Kind::EntersData, last.address, problem.number});
    const Routine* routine = program_->routines.at(next);
    const bool is_code = !program_->image.code_at(next).empty();
    if (routine != nullptr || !is_code) report(problem);
    if (routine != nullptr && !has_frame(state)) return result_.callees.push_back(next);
    if (is_code && (routine == nullptr || routine->is_private())) {
        if (routine != nullptr) result_.continued.push_back(next);
        enter(add_root(end), state);
    }
}

void Walker::jump_indirectly(Index index, const State& state) {
    IndirectJump& known = indirect_jumps_[index];
    const Value destination = state.registers[kTemporary];
    if (destination == Value::caller(architecture_->return_address)) {
        State returned = state;
        Value& top = returned.registers[architecture_->stack_pointer];
        top = top.plus(-architecture_->pushed_by_call);
        returned.registers[architecture_->return_address] = destination;
        if (architecture_->is_x86() && top.is(Value::Kind::Stack)) returned.store(top, 8, destination);
        result_.has_return = true;
        return leave(index, returned);
    }
    if (destination != known.last_seen || !destination.known()) {
        known.last_seen = destination;
        SwitchTargets found;
        if (destination.is(Value::Kind::Table)) {
            const Table& table = interpreter_.table(destination);
            found = read_switch_table(*program_, routine_, graph_[index].address, table);
            cases_read_ += found.extent.size() / std::max<unsigned>(table.width, 1);
        } else if (destination.is(Value::Kind::Constant) &&
                   routine_.range.contains(static_cast<uint64_t>(destination.number()))) {
            found.addresses = {static_cast<uint64_t>(destination.number())};
        }
        known.saw_unknown = known.saw_unknown || found.addresses.empty();
        if (!found.addresses.empty()) {
            if (found.extent.size() != 0) tables_.push_back(found.extent);
            for (const uint64_t target : found.addresses) known.targets.push_back(add_root(target));
            sort_unique(known.targets);
        }
    }
    known.has_frame = has_frame(state);
    steps_ += known.targets.size() / 16;
    for (const Index target : known.targets) known.saw_unknown ? enter(target, state) : follow(target, state);
    if (!known.targets.empty() || known.has_frame) return;
    result_.written |= architecture_->scratch();
    leave(index, state);
}

/// A computed jump goes to a label whose address is taken. Returns whether that leads to new code.
bool Walker::guess_jump_targets() {
    const auto is_open = [&](const auto& entry) { return visited_[entry.first] && entry.second.saw_unknown; };
    if (std::ranges::none_of(indirect_jumps_, is_open)) return false;
    const std::vector<Range> gaps = unreached();
    std::vector<uint64_t> labels = taken_;
    // Without a size or a symbol, the range may hold other functions, whose addresses are taken too.
    if (routine_.sized || routine_.kind == Routine::Kind::Function) {
        std::ranges::copy(program_->image.pointed_at(routine_.range), std::back_inserter(labels));
    }
    sort_unique(labels);

    // A jump with the frame in place is no tail call, so those are the likelier ones.
    const bool any_has_frame = std::ranges::any_of(
        indirect_jumps_, [&](const auto& entry) { return is_open(entry) && entry.second.has_frame; });
    std::erase_if(labels, [&](uint64_t label) {
        const Index node = graph_.find(label);
        if (any_has_frame && node < visited_.size() && visited_[node]) {
            const Index block = graph_[node].block;
            return block != kNone && !has_frame(states_[block]);
        }
        const auto gap = std::ranges::upper_bound(gaps, label, {}, &Range::end);
        return gap == gaps.end() || graph_.skip_padding(label, gap->end) < gap->start ||
               std::ranges::binary_search(result_.data_read, label);
    });
    bool found = false;
    for (auto& entry : indirect_jumps_) {
        if (!is_open(entry) || entry.second.has_frame != any_has_frame) continue;
        std::vector<Index>& targets = entry.second.targets;
        const size_t before = targets.size();
        steps_ += labels.size() / 16;
        for (const uint64_t label : labels) targets.push_back(graph_.add_root(label));
        sort_unique(targets);
        if (targets.size() != before) guessed_jump_ = entry.first;
        found = found || targets.size() != before;
    }
    return found;
}

/// Takes note of a constant that an instruction made.
void Walker::note_address(const Instruction& instruction, uint64_t address) {
    const Effect& effect = instruction.effect_storage[0];
    const bool is_relative = architecture_->is_x86()
                                 ? address == instruction.target
                                 : effect.base != kNoRegister && effect.value != 0 && effect.width == 8;
    const bool is_linked = !program_->image.elf().relocatable();
    if (routine_.range.contains(address)) {
        if (is_relative || instruction.target == address || program_->image.elf().header().type != ET_DYN)
            taken_.push_back(address);
    } else if (is_relative && is_linked) {
        result_.data_taken.push_back(address);
    }
}

void Walker::note_target(const Instruction& instruction) {
    if (instruction.flow == Flow::Jump || instruction.flow == Flow::Branch) return;
    const bool in_code = instruction.target != 0 && !program_->image.code_at(instruction.target).empty();
    if (instruction.flow == Flow::Call && in_code) return result_.callees.push_back(instruction.target);
    if (instruction.is_call()) result_.written |= architecture_->scratch();
    if (in_code) (instruction.reads_target ? result_.data_read : result_.taken).push_back(instruction.target);
}

/// Sums up the instructions that a pass reached.
void Walker::gather() {
    reached_blocks_.clear();
    for (Index block = 0; block < blocks_.size(); ++block) {
        if (blocks_[block].last != kNone) reached_blocks_.push_back(block);
    }
    std::ranges::sort(reached_blocks_, {},
                      [&](Index block) { return graph_[graph_.leaders()[block]].address; });
    for (const Index block : reached_blocks_) {
        const Index first = graph_.leaders()[block];
        const Index last = blocks_[block].last;
        std::vector<Range>& reached = result_.reached;
        if (reached.empty() || reached.back().end < graph_[first].address)
            reached.push_back({graph_[first].address, 0});
        reached.back().end = std::max(reached.back().end, graph_[last].end());
    }
    sort_unique(result_.data_read);
}

/// The stretches of the routine that are neither reached, nor padding, nor a switch table.
std::vector<Range> Walker::unreached() {
    std::vector<Range> known = result_.reached;
    known.insert(known.end(), tables_.begin(), tables_.end());
    known.push_back({routine_.range.end, routine_.range.end});
    std::ranges::sort(known, {}, &Range::start);
    std::vector<Range> gaps;
    uint64_t at = routine_.range.start;
    for (const Range& range : known) {
        const uint64_t end = std::min(range.start, routine_.range.end);
        if (at < end) at = graph_.skip_padding(at, end);
        if (at < end) gaps.push_back({at, end});
        at = std::max(at, range.end);
    }
    return gaps;
}

void Walker::conclude() {
    std::vector<Problem>& problems = result_.problems;
    const bool may_lose_cfa = std::erase_if(problems, [](const Problem& problem) {
                                  return problem.kind == Problem::Kind::LostCfa;
                              }) != 0;
    // If the guess leads to faults, the guess is the likelier culprit.
    if (guessed_jump_ != kNone && std::ranges::any_of(problems, &Problem::spoils_frames)) {
        problems = {{Problem::Kind::UnknownJump, graph_[guessed_jump_].address}};
    }
    result_.has_gaps = routine_.sized && !unreached().empty();
    for (const auto& [index, jump] : indirect_jumps_) {
        if (!visited_[index] || !jump.saw_unknown) continue;

        if (result_.has_gaps ||
            (jump.has_frame && jump.targets.empty() && routine_.kind != Routine::Kind::Special))
            problems.push_back({Problem::Kind::UnknownJump, graph_[index].address});
    }
    if (may_lose_cfa) {
        bool lost = false;
        replay([&](const Node& node, const State& state) {
            if (lost || state.mode != State::Mode::Tracked || state.knows_cfa(*architecture_)) return;
            lost = true;
            const auto widened = widened_.find(state.registers[architecture_->stack_pointer].anchor());
            problems.push_back(widened != widened_.end() ? widened->second
                                                         : Problem{Problem::Kind::LostCfa, node.address});
        });
    }
    // Of repeated visits the last knew least, and so has the most to report.
    std::ranges::reverse(problems);
    sort_unique(problems, [](const Problem& problem) { return std::pair(problem.address, problem.kind); });
    sort_unique(result_.doubts, &Doubt::address);
    sort_unique(result_.callees);
    sort_unique(result_.data_taken);
    sort_unique(result_.continued);
    result_.tables = tables_;
}

}  // namespace symtype::code
