#pragma once

#include <span>
#include <string>
#include <vector>

#include "dwarf/line_table.h"

namespace symtype::check {

enum class Severity : uint8_t { Error, Warning, Note };

/// In the order of all_rules().
enum class Rule : uint8_t {
    CodeOutsideSymbol,
    MissingType,
    MissingSize,
    Overlap,
    DataAsCode,
    FallThrough,
    UnbalancedStack,
    StackConflict,
    ClobberedRegister,
    FramePointer,
    MissingCfi,
    CfiMismatch,
    MissingEndbr,
    MissingBti,
    MissingPropertyNote,
    ExecutableStack,
    CfiImprecise,
    Undecodable,
    UnknownJump,
    UnknownStack,
    TooComplex,
    NotWritten,
    // The kernel's own.
    Unreachable,
    UnknownFrame,
    UnwindHint,
    ModeSwitch,
    UserAccess,
    DirectionFlag,
    Noinstr,
    LateUntraining,
    BareBranch,
    MissingInt3,
    MissingKcfi,
    ForbiddenInstruction,
    AbsoluteReference,
    KernelTable,
};

struct RuleInfo {
    std::string_view name;  ///< Stable: users silence rules by it.
    Severity severity;
    std::string_view summary;
};

std::span<const RuleInfo> all_rules();
const RuleInfo& describe(Rule rule);
std::string_view name_of(Severity severity);

struct Finding {
    Rule rule;
    uint64_t address = 0;  ///< Zero for one about the whole file.
    std::string text;

    // Filled in by place_findings().
    std::string symbol;  ///< Or a section's name; empty for the whole file.
    uint64_t offset = 0;
    std::optional<dwarf::SourceLine> source;
};

/// The findings that a user does not want to see.
class Silencer {
public:
    /// Takes "RULE" or "RULE:SYMBOL", each part a shell pattern. Throws, naming `place`, if it matches no
    /// rule.
    void add(std::string_view pattern, std::string_view place);
    /// One pattern a line; '#' starts a comment.
    void add_file(const std::string& path);
    [[nodiscard]] bool silences(const Finding& finding) const;

private:
    std::vector<std::pair<Rule, std::string>> patterns_;
};

}  // namespace symtype::check
