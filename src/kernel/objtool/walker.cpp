// The kernel's order of visits. Its code is annotated so that all paths to an instruction have one frame, and
// that is what is checked. So nothing is merged: the walk is depth-first, the first path gives each
// instruction its frame, and the others are held against it. A fault ends the walk of its function.

#include <algorithm>
#include <map>

#include "kernel/objtool/frame_tracker.h"
#include "kernel/objtool/passes.h"
#include "kernel/objtool/path_rules.h"

namespace symtype::objtool {
namespace {

using Trouble = FrameTracker::Trouble;

using check::Rule;

struct Path {
    Index index = 0;
    bool has_arrived = false;        ///< It waits at its instruction while the detours from there are walked.
    std::span<const Index> detours;  ///< Those still to walk.
    FrameId frame_id = 0;
    Context context;
    TrackedFrame stack;
};

class Walker {
public:
    explicit Walker(Analysis& analysis)
        : analysis_(analysis), code_(analysis.code), symbols_(analysis.symbols), rules_(analysis) {}

    [[nodiscard]] bool is_clean() const { return is_clean_; }

    void walk_functions(const CodeSection& section) {
        for (const SymbolId id : symbols_.in_section(section.header->index)) {
            const Symbol& symbol = symbols_[id];
            if (!symbol.is_function()) continue;
            if (symbol.size == 0) {
                analysis_.report(Rule::MissingSize, symbol.place(), "this function has no size");
                analysis_.findings.back().symbol = symbol.name;
                is_clean_ = false;
            } else if (symbol.parent == id) {
                walk_from(code_.at(symbol.place()), Frame::at_entry(), symbol.is(UserAccessSafe),
                          section.is_noinstr);
            }
        }
    }

    /// Without a section, all hints are taken, and none as uninstrumented.
    void walk_hints(const CodeSection* section) {
        for (const Index index : analysis_.hints) {
            if (code_[index].has_hint &&
                (section == nullptr || code_[index].section == section->header->index))
                walk_from(index, {}, false, section != nullptr);
        }
    }

private:
    enum class Step : uint8_t { GoOn, End, Fault };

    void walk_from(Index start, const Frame& frame, bool user_access, bool noinstr) {
        const Line& line = code_[start];
        if (start == 0 || line.visits != 0 || analysis_.is_unchecked(line)) return;
        function_ = code_.function_of(line);
        tracker_.reset();
        path_.index = start;
        path_.has_arrived = false;
        path_.context = {.user_access = user_access, .noinstr = noinstr && analysis_.options.noinstr};
        path_.stack.reset(frame, start);
        path_.frame_id = analysis_.frames.intern(frame);
        waiting_count_ = 0;
        do {
            if (follow() != Step::Fault) continue;
            is_clean_ = false;
            return;
        } while (resume());
    }

    /// Takes up the latest path that waits, if there is one.
    bool resume() {
        for (; waiting_count_ != 0; --waiting_count_) {
            Path& latest = waiting_[waiting_count_ - 1];
            if (latest.has_arrived && latest.detours.empty() && code_[latest.index].only_detours) continue;
            path_ = latest;
            if (latest.detours.empty()) {
                --waiting_count_;
            } else {
                path_.index = latest.detours.front();
                path_.has_arrived = false;
                latest.detours = latest.detours.subspan(1);
            }
            return true;
        }
        return false;
    }

    /// Leaves a copy of the path for later.
    void postpone(Index index, std::span<const Index> detours = {}) {
        if (waiting_count_ == waiting_.size()) waiting_.emplace_back();
        Path& copy = waiting_[waiting_count_++] = path_;
        copy.index = index;
        copy.has_arrived = !detours.empty();
        copy.detours = detours;
    }

    Step follow() {
        for (previous_ = 0;;) {
            Line& line = code_[path_.index];
            if (!std::exchange(path_.has_arrived, false)) {
                if (const Step step = arrive(line); step != Step::GoOn) return step;
                if (line.has_detours) {
                    const auto& detours = analysis_.detours.at(path_.index);
                    postpone(path_.index, {detours.data(), detours.size()});
                    return Step::End;
                }
            }
            if (line.in_group && analysis_.group_of(path_.index).is_ignored) return Step::End;
            const Index next = analysis_.successor(path_.index);
            if (!line.touches_frame) {
                path_.stack.clobber(line.written);
            } else if (!apply_to_frame(line, next)) {
                return Step::Fault;
            }
            if (line.kind > Kind::Endbr) {
                if (const Step step = act(line, next); step != Step::GoOn) return step;
            }
            if (line.is_dead_end) return Step::End;
            if (line.target() != 0) {
                if (line.kind == Kind::Branch && next != 0) postpone(next);
                path_.index = line.target();
                previous_ = 0;
            } else if (next != 0) {
                previous_ = std::exchange(path_.index, next);
            } else if (path_.stack.frame.base == code::kNoRegister || analysis_.allows_unreachable) {
                return Step::End;
            } else {
                return fault(Rule::FallThrough, line, "the code runs off the end of its section");
            }
        }
    }

    Step fault(Rule rule, const Line& line, std::string text) {
        analysis_.report(rule, line, std::move(text));
        return Step::Fault;
    }

    Step arrive(Line& line) {
        if (function_ != 0 && line.in_function && line.symbol != function_ &&
            code_.function_of(line) != function_) {
            const Symbol& own = symbols_[function_];
            if (own.is(Preamble) || analysis_.allows_unreachable) return Step::End;
            analysis_.report(Rule::FallThrough, own.place(),
                             fmt::format("this function runs on into {}", symbols_[line.symbol].name));
            return Step::Fault;
        }
        const unsigned visit = path_.context.user_access ? 2 : 1;
        if (line.visits != 0) {
            const Frame& known = analysis_.frames[line.frame];
            if (!line.has_hint && line.frame != path_.frame_id && !known.agrees_with(path_.stack.frame)) {
                return fault(Rule::StackConflict, line,
                             fmt::format("paths meet with different frames: {} and {}", to_text(known),
                                         to_text(path_.stack.frame)));
            }
            if ((line.visits & visit) != 0) return Step::End;
        }
        path_.context.instrumentation += line.instrumentation;
        if (line.has_hint) {
            if (const Step step = take_hint(line); step != Step::GoOn) return step;
        }
        line.frame = path_.frame_id;
        line.visits = (line.visits | visit) & 3;
        if (line.saves) saved_[path_.index] = path_.stack;
        return line.in_group ? merge_into_site(line) : Step::GoOn;
    }

    Step take_hint(const Line& line) {
        if (!line.restores) {
            path_.stack.reset(analysis_.frames[line.frame], path_.index);
            path_.frame_id = line.frame;
            return Step::GoOn;
        }
        const auto after = std::ranges::lower_bound(analysis_.save_hints, path_.index);
        if (after == analysis_.save_hints.begin() || code_[after[-1]].symbol != line.symbol)
            return fault(Rule::UnwindHint, line, "no hint before this one saves a frame");
        const auto saved = saved_.find(after[-1]);
        if (saved == saved_.end()) {
            // After a jump, the path through the other hint may be yet to come.
            return previous_ == 0
                       ? Step::End
                       : fault(Rule::UnwindHint, line, "the hint that saves this frame is not reached first");
        }
        path_.stack = saved->second;
        path_.frame_id = analysis_.frames.intern(path_.stack.frame);
        return Step::GoOn;
    }

    /// A site has one ORC table for all its versions.
    Step merge_into_site(const Line& line) {
        const Group& group = analysis_.group_of(path_.index);
        Group& site = analysis_.groups[group.site];
        const uint32_t offset = line.offset - code_[group.first].offset;
        if (offset >= site.frames.size()) return Step::GoOn;
        FrameId& known = site.frames[offset];
        if (known == 0) known = line.frame;
        if (analysis_.frames[known].agrees_with(analysis_.frames[line.frame])) return Step::GoOn;
        return fault(
            Rule::StackConflict, code_[site.first],
            fmt::format("the versions of this alternative have different frames at byte {}: {} and {}",
                        offset, to_text(analysis_.frames[known]), to_text(analysis_.frames[line.frame])));
    }

    bool apply_to_frame(const Line& line, Index next) {
        constexpr int64_t kInterruptFrame = 40;
        if (line.kind == Kind::Return || line.kind == Kind::FarReturn) return true;
        const code::Instruction instruction = code_.decode(line);
        Trouble trouble = Trouble::None;
        if (line.is_local_call) {
            trouble = tracker_.move_stack(-8, path_.stack);
        } else if (instruction.mark == code::Mark::InterruptReturn) {
            trouble = tracker_.move_stack(kInterruptFrame, path_.stack);
        } else {
            trouble = tracker_.step(instruction, path_.index, path_.stack);
        }
        Frame& frame = path_.stack.frame;
        frame.misuses_frame_pointer &= analysis_.options.frame_pointers && line.in_function;
        if (frame != analysis_.frames[path_.frame_id]) path_.frame_id = analysis_.frames.intern(frame);

        if (trouble == Trouble::NoFrame && line.in_function) {
            fault(Rule::UnknownFrame, line, "the stack is used while its frame is not known");
        } else if (trouble == Trouble::Realignment) {
            fault(Rule::UnknownFrame, line,
                  "the stack is realigned, and no frame pointer leads back to the caller");
        } else if (trouble == Trouble::StackPointer && !code_[next].has_hint) {
            fault(Rule::UnknownFrame, line, "the stack pointer is changed in a way that ORC cannot describe");
        } else {
            return rules_.move_flags(line, instruction.mark, path_.context);
        }
        return false;
    }

    Step act(const Line& line, Index next) {
        const auto go_on_if = [](bool is_fine) { return is_fine ? Step::GoOn : Step::Fault; };
        switch (line.kind) {
            case Kind::Return:
                return check_return(line);
            case Kind::Call:
            case Kind::IndirectCall:
                return check_call(line);
            case Kind::Jump:
            case Kind::Branch:
            case Kind::IndirectJump:
            case Kind::IndirectBranch:
                if (line.leaves() && line.in_function && !path_.stack.is_unwound())
                    return unbalanced(line, "tail call");
                if (line.leaves() && !rules_.call(line, path_.context)) return Step::Fault;
                return line.target() != 0 || line.kind == Kind::Branch || line.kind == Kind::IndirectBranch
                           ? Step::GoOn
                           : Step::End;
            case Kind::FarEntry:
            case Kind::FarReturn:
                if (function_ != 0 && !code_[next].has_hint)
                    return fault(Rule::ModeSwitch, line,
                                 "a function that C can call must not switch modes; make it SYM_CODE");
                return line.kind == Kind::FarEntry ? Step::GoOn : Step::End;
            default:
                return go_on_if(rules_.change_flag(line, function_, path_.context));
        }
    }

    Step check_call(const Line& line) {
        if (!rules_.call(line, path_.context)) return Step::Fault;
        if (!analysis_.options.frame_pointers || function_ == 0 || path_.stack.frame.has_record())
            return Step::GoOn;
        const Symbol& callee = symbols_[line.callee()];
        if (callee.is(Fentry) || callee.is(Embedded)) return Step::GoOn;
        return fault(Rule::FramePointer, line, "the frame pointer is not set up at this call");
    }

    Step check_return(const Line& line) {
        if (!rules_.leave(line, function_, path_.context)) return Step::Fault;
        if (function_ != 0 && !path_.stack.is_unwound()) return unbalanced(line, "return");
        if (!path_.stack.frame.misuses_frame_pointer) return Step::End;
        return fault(Rule::FramePointer, line, "the frame pointer has been used as an ordinary register");
    }

    Step unbalanced(const Line& line, std::string_view exit) {
        return fault(
            Rule::UnbalancedStack, line,
            fmt::format("the frame is not taken down at this {}: {}", exit, to_text(path_.stack.frame)));
    }

    Analysis& analysis_;
    Listing& code_;
    const Symbols& symbols_;
    PathRules rules_;
    FrameTracker tracker_;
    std::map<Index, TrackedFrame> saved_;
    bool is_clean_ = true;

    SymbolId function_ = 0;
    Path path_;
    Index previous_ = 0;         ///< The instruction that the path fell through from.
    std::vector<Path> waiting_;  ///< It only grows, since a Path is slow to construct.
    size_t waiting_count_ = 0;
};

}  // namespace

bool walk_code(Analysis& analysis) {
    Walker walker(analysis);
    const bool everything = analysis.options.walks_everything();
    for (const CodeSection& section : analysis.code.sections()) {
        if (!everything && (!section.is_noinstr || section.holds_thunks)) continue;
        walker.walk_functions(section);
        if (!everything) walker.walk_hints(&section);
    }
    if (everything) walker.walk_hints(nullptr);
    return walker.is_clean();
}

}  // namespace symtype::objtool
