#include "check/finding.h"

#include <algorithm>
#include <array>
#include <fnmatch.h>

#include "support/list_file.h"

namespace symtype::check {
namespace {

using enum Severity;

constexpr auto kRules = std::to_array<RuleInfo>({
    {"code-outside-symbol", Warning, "code that no sized symbol covers"},
    {"missing-type", Warning, "a symbol without a type, as when an END macro is missing"},
    {"missing-size", Warning, "a function without a size"},
    {"overlap", Warning, "symbols that overlap"},
    {"data-as-code", Error, "data that is marked or run as code"},
    {"fall-through", Warning, "a function that runs off its end"},
    {"unbalanced-stack", Error, "a return or tail call with the stack not as it was found"},
    {"stack-conflict", Error, "paths that meet with different stacks"},
    {"clobbered-register", Error, "a callee-saved register that is not restored"},
    {"frame-pointer", Warning, "a call without a frame record, or a frame pointer put to other use"},
    {"missing-cfi", Warning, "code that .eh_frame does not cover"},
    {"cfi-mismatch", Error, "CFI that disagrees with the code"},
    {"missing-endbr", Error, "an x86-64 function that an indirect call cannot enter"},
    {"missing-bti", Error, "an AArch64 function that an indirect call cannot enter"},
    {"missing-property-note", Warning, "an object that turns IBT or BTI off for all that it is linked with"},
    {"executable-stack", Warning, "a file that asks for an executable stack"},
    {"cfi-imprecise", Note, "CFI from clang that is right at every call, but not everywhere between"},
    {"undecodable", Note, "bytes that are no instruction"},
    {"unknown-jump", Note, "an indirect jump whose targets are not known"},
    {"unknown-stack", Note, "a stack that cannot be followed"},
    {"too-complex", Note, "a function that exceeds the limits of the analysis"},
    {"not-written", Note, "code for which `symtype unwind` could not write rows"},
    {"unreachable", Warning, "kernel code that no path and no hint leads to"},
    {"unknown-frame", Error, "a kernel stack that ORC cannot describe"},
    {"unwind-hint", Error, "a hint that restores a frame which was not saved"},
    {"mode-switch", Error, "a system call or a return to user space in a kernel function"},
    {"user-access", Error, "user access that is open at a call or return, or opened or closed twice"},
    {"direction-flag", Error, "the direction flag set at a call or return, or set or cleared twice"},
    {"noinstr", Error, "uninstrumented code that calls instrumented code"},
    {"late-untraining", Error, "a return or indirect branch before the branch predictor is untrained"},
    {"bare-branch", Warning, "an indirect branch or a return that does not use its thunk"},
    {"missing-int3", Warning, "a return or indirect jump that speculation can run past"},
    {"missing-kcfi", Warning, "an indirect branch whose target's type is not checked"},
    {"forbidden-instruction", Warning, "NOTRACK or ENQCMD in a kernel"},
    {"absolute-reference", Error, "an absolute address in code that runs before the kernel is mapped"},
    {"kernel-table", Warning, "a site that cannot be patched, or a table that exists already"},
});
static_assert(kRules.size() == static_cast<size_t>(Rule::KernelTable) + 1);

std::string_view trim(std::string_view text) {
    constexpr std::string_view kBlank = " \t\r";
    text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
    return text.substr(0, text.find_last_not_of(kBlank) + 1);
}

}  // namespace

std::span<const RuleInfo> all_rules() { return kRules; }
const RuleInfo& describe(Rule rule) { return kRules[static_cast<size_t>(rule)]; }
std::string_view name_of(Severity severity) {
    return severity == Error ? "error" : severity == Warning ? "warning" : "note";
}

void Silencer::add(std::string_view pattern, std::string_view place) {
    const size_t colon = pattern.find(':');
    const std::string rule(trim(pattern.substr(0, colon)));
    const std::string symbol(colon == std::string_view::npos ? "*" : trim(pattern.substr(colon + 1)));
    const size_t before = patterns_.size();
    for (size_t index = 0; index < kRules.size(); ++index) {
        if (fnmatch(rule.c_str(), std::string(kRules[index].name).c_str(), 0) == 0)
            patterns_.emplace_back(static_cast<Rule>(index), symbol);
    }
    if (patterns_.size() == before)
        fail(place, "no rule is called '{}' (see symtype check --list-rules)", rule);
}

void Silencer::add_file(const std::string& path) {
    for (const ListEntry& entry : read_list_file(path))
        add(entry.text, fmt::format("{}:{}", path, entry.line));
}

bool Silencer::silences(const Finding& finding) const {
    return std::ranges::any_of(patterns_, [&](const auto& pattern) {
        return pattern.first == finding.rule &&
               fnmatch(pattern.second.c_str(), finding.symbol.c_str(), 0) == 0;
    });
}

}  // namespace symtype::check
