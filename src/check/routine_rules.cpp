#include <algorithm>

#include "check/places.h"
#include "check/rules.h"
#include "support/sorting.h"

namespace symtype::check {
namespace {

using code::Problem;
using code::Routine;
using unwind::Survey;
using Kind = Problem::Kind;

std::string list_registers(code::RegisterSet registers, const code::Architecture& architecture) {
    std::string names;
    code::for_each_register(registers, [&](code::Register reg) {
        names += (names.empty() ? "" : ", ") + architecture.name_of(reg);
    });
    return names;
}

Finding to_finding(const Survey& survey, const Problem& problem) {
    const auto make = [&](Rule rule, std::string text) {
        return Finding{rule, problem.address, std::move(text)};
    };
    const code::Architecture& architecture = survey.image().architecture();
    const std::string registers = list_registers(problem.registers, architecture);
    const auto destination = [&] { return to_text(place_of(survey, static_cast<uint64_t>(problem.number))); };
    switch (problem.kind) {
        case Kind::Unbalanced:
            if (problem.number < 0)
                return make(
                    Rule::UnbalancedStack,
                    fmt::format("leaves having popped {} bytes more than it pushed", -problem.number));
            return make(Rule::UnbalancedStack,
                        fmt::format("leaves with {} bytes still on the stack", problem.number));
        case Kind::Unrestored:
            return make(Rule::UnbalancedStack, "leaves without restoring the stack pointer");
        case Kind::Conflict:
            return make(Rule::StackConflict, fmt::format("paths meet here with {} and {} bytes on the stack",
                                                         std::min(problem.number, problem.other),
                                                         std::max(problem.number, problem.other)));
        case Kind::SignConflict:
            return make(Rule::StackConflict, "paths meet here with the return address signed on only some");
        case Kind::HintedCfa:
            return make(Rule::StackConflict,
                        fmt::format("the hint puts the CFA {} bytes {} than the code that leads here",
                                    std::abs(problem.number), problem.number > 0 ? "higher" : "lower"));
        case Kind::HintedSave:
            return make(Rule::StackConflict,
                        fmt::format("the code that leads here did not put {} where the hint says",
                                    architecture.name_of(static_cast<code::Register>(problem.number))));
        case Kind::StillSigned:
            return make(Rule::ClobberedRegister, "leaves with the return address still signed");
        case Kind::Clobbered:
            if (architecture.is_x86() && problem.registers == code::bit(architecture.return_address))
                return make(Rule::ClobberedRegister, "leaves with its return address overwritten");
            return make(Rule::ClobberedRegister, fmt::format("leaves without restoring {}", registers));
        case Kind::FallsThrough:
            return make(Rule::FallThrough, destination().empty() ? "runs off the end of its section"
                                                                 : "falls through into " + destination());
        case Kind::EntersData:
            return make(Rule::DataAsCode, fmt::format("goes on to {}, which is data", destination()));
        case Kind::Undecodable:
            return make(Rule::Undecodable, "these bytes are no known instruction");
        case Kind::UnknownJump:
            return make(Rule::UnknownJump, "cannot tell where this jump goes");
        case Kind::LostCfa:
            return make(Rule::UnknownStack, "cannot tell where the caller's frame is from here on");
        case Kind::UnknownExit:
            return make(Rule::UnknownStack, fmt::format("cannot tell whether it restores {}",
                                                        registers.empty() ? "the stack pointer" : registers));
        case Kind::SpecialEntry:
            return make(Rule::UnknownStack, "its CFI says that it is not entered as a function is");
        case Kind::UnmatchedHint:
            return make(Rule::UnknownStack, "no UNWIND_HINT_SAVE is reached before this UNWIND_HINT_RESTORE");
        case Kind::TooComplex:
            break;
    }
    return make(Rule::TooComplex, "the function is too large or too tangled to analyse");
}

bool is_exempt(const Survey& survey, size_t index, const Problem& problem) {
    const Routine& routine = survey.routines()[index];
    if (routine.kind == Routine::Kind::Special) {
        return problem.is_fault() && problem.kind != Kind::Conflict && problem.kind != Kind::HintedCfa &&
               problem.kind != Kind::HintedSave;
    }
    // A routine that only this file calls may have a convention of its own. Its callers answer for it.
    const bool is_helper =
        routine.is_private() && (survey.analysis().is_called(index) || routine.kind == Routine::Kind::Stray);
    if (problem.registers != 0 && is_helper)
        return (problem.registers & code::bit(survey.image().architecture().return_address)) == 0;
    if (problem.kind == Kind::FallsThrough) {
        // A compiler ends a path that cannot be taken wherever it likes.
        if (survey.is_compiled() && survey.eh_frame().find(problem.address) != nullptr) return true;
        const std::string_view section = survey.image().region_at(routine.range.start)->section->name;
        return section == ".init" || section == ".fini";
    }
    const bool is_about_stack = problem.kind == Kind::LostCfa || problem.kind == Kind::UnknownExit ||
                                problem.kind == Kind::SpecialEntry;
    return is_about_stack && survey.record(index).audit.ends_stack;
}

/// One finding for each rule: the rest tend to follow from the first.
void add_problems(const Survey& survey, size_t index, auto wanted, std::vector<Finding>& findings) {
    std::vector<Finding> own;
    for (const Problem& problem : survey.analysis().result(index).problems) {
        if (wanted(problem)) own.push_back(to_finding(survey, problem));
    }
    sort_unique(own, &Finding::rule);
    std::ranges::move(own, std::back_inserter(findings));
}

void check_data(const Routine& routine, code::DataSign sign, std::vector<Finding>& findings) {
    if (sign == code::DataSign::None || routine.symbol == nullptr || routine.symbol->type != STT_FUNC) return;
    findings.push_back({Rule::DataAsCode, routine.range.start,
                        sign == code::DataSign::Text
                            ? "is marked as a function, but holds text"
                            : "is marked as a function, but is read as data and makes no sense as code"});
}

void check_cfi(const Survey& survey, size_t index, std::vector<Finding>& findings) {
    const unwind::CfiAudit& audit = survey.record(index).audit;
    const Routine& routine = survey.routines()[index];
    const std::string_view section = survey.image().region_at(routine.range.start)->section->name;
    if (audit.first_uncovered && section != ".init" && section != ".fini") {
        const bool is_partial = *audit.first_uncovered != routine.range.start && audit.compared != 0;
        findings.push_back(
            {Rule::MissingCfi, is_partial ? *audit.first_uncovered : routine.range.start,
             is_partial ? "no FDE covers this part of the function" : "no FDE covers this code"});
    }
    // Where the paths disagree or were guessed wrongly, the CFI may well be right.
    const auto unsettles = [](const Problem& problem) {
        return (problem.is_fault() && problem.spoils_frames()) || problem.kind == Kind::SpecialEntry;
    };
    if (std::ranges::any_of(survey.analysis().result(index).problems, unsettles)) return;
    for (const unwind::Mismatch& mismatch : audit.mismatches) {
        // Code that switches contexts describes the frame that it is going to.
        if (!survey.is_understood(index) && !mismatch.rests_on_stack_pointer) continue;
        const std::string extent = mismatch.count == 1
                                       ? ""
                                       : fmt::format(" (wrong at {} instructions{})", mismatch.count,
                                                     mismatch.at_call ? ", calls among them" : "");
        const bool is_by_design = survey.is_compiled_by_clang() && !mismatch.at_call;
        findings.push_back({is_by_design ? Rule::CfiImprecise : Rule::CfiMismatch, mismatch.address,
                            mismatch.text + extent});
    }
}

void check_frame_pointer(const Survey& survey, size_t index, std::vector<Finding>& findings) {
    const Survey::Record& record = survey.record(index);
    if (survey.routines()[index].kind == Routine::Kind::Special || record.audit.ends_stack) return;
    const code::Architecture& architecture = survey.image().architecture();
    const std::string name = architecture.name_of(architecture.frame_pointer);
    if (record.frame_pointer_misused) {
        findings.push_back({Rule::FramePointer, *record.frame_pointer_misused,
                            fmt::format("{} points at no frame record here", name)});
    } else if (record.call_without_frame_record) {
        findings.push_back({Rule::FramePointer, *record.call_without_frame_record,
                            fmt::format("calls without having pointed {} at a frame record", name)});
    }
}

}  // namespace

void check_routines(const Survey& survey, std::vector<Finding>& findings) {
    const code::Routines& routines = survey.routines();
    for (size_t index = 0; index < routines.size(); ++index) {
        check_data(routines[index], survey.analysis().data_sign(index), findings);
        if (!survey.analysis().stands_alone(index)) continue;
        const code::WalkResult& result = survey.analysis().result(index);
        add_problems(
            survey, index, [&](const Problem& problem) { return !is_exempt(survey, index, problem); },
            findings);
        for (const uint64_t callee : result.callees) {
            if (const object::Symbol* data = routines.data_around(callee))
                findings.push_back({Rule::DataAsCode, callee, "is marked as data, but is called",
                                    std::string(data->name), callee - data->address});
        }
        check_cfi(survey, index, findings);
        check_frame_pointer(survey, index, findings);
    }
}

void explain_missing_rows(const Survey& survey, std::vector<Finding>& findings) {
    for (size_t index = 0; index < survey.routines().size(); ++index) {
        const Routine& routine = survey.routines()[index];
        if (survey.analysis().data_sign(index) != code::DataSign::None) {
            findings.push_back(
                {Rule::NotWritten, routine.range.start, "this reads as data, but is not marked as such"});
        }
        if (!survey.analysis().stands_alone(index)) continue;
        if (routine.kind == Routine::Kind::Stray && routine.symbol == nullptr) {
            findings.push_back({Rule::NotWritten, routine.range.start,
                                "this code has no symbol, and nothing is known to call it"});
        } else if (routine.kind == Routine::Kind::Special && survey.record(index).rows.empty()) {
            findings.push_back({Rule::NotWritten, routine.range.start,
                                "this code is not marked as a function, and has no unwind hint"});
        } else if (const unwind::CfiAudit& audit = survey.record(index).audit;
                   !audit.ends_stack || audit.first_uncovered) {
            add_problems(
                survey, index, [](const Problem& problem) { return problem.spoils_frames(); }, findings);
        }
    }
}

}  // namespace symtype::check
