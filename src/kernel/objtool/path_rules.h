#pragma once

#include "kernel/objtool/analysis.h"
#include "kernel/objtool/paravirt.h"

namespace symtype::objtool {

/// What a path has switched on, apart from its stack.
struct Context {
    bool user_access = false;
    bool direction = false;
    bool noinstr = false;
    int32_t instrumentation = 0;
    /// User access as PUSHF saved it, below a leading 1. Zero if nothing is saved.
    uint32_t saved_user_access = 0;
};

/// The rules for user access, the direction flag and uninstrumented code.
/// Each method reports what is wrong and then returns false, which ends the walk.
class PathRules {
public:
    explicit PathRules(Analysis& analysis) : analysis_(analysis), paravirt_(analysis) {}

    bool call(const Line& line, const Context& context);
    bool leave(const Line& line, SymbolId function, const Context& context);
    bool change_flag(const Line& line, SymbolId function, Context& context);
    bool move_flags(const Line& line, code::Mark mark, Context& context);

private:
    bool fault(check::Rule rule, const Line& line, std::string text);
    [[nodiscard]] bool is_user_access_safe(SymbolId id) const;
    [[nodiscard]] std::string callee_name(const Line& line) const;
    [[nodiscard]] bool calls_noinstr(const Line& line);

    Analysis& analysis_;
    ParavirtTables paravirt_;
};

}  // namespace symtype::objtool
