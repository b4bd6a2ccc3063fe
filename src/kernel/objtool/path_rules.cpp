#include "kernel/objtool/path_rules.h"

namespace symtype::objtool {

using check::Rule;

bool PathRules::fault(Rule rule, const Line& line, std::string text) {
    analysis_.report(rule, line, std::move(text));
    return false;
}

bool PathRules::is_user_access_safe(SymbolId id) const {
    return analysis_.symbols[analysis_.symbols[id].alias].is(UserAccessSafe);
}

std::string PathRules::callee_name(const Line& line) const {
    if (line.callee() != 0) return std::string(analysis_.symbols[line.callee()].name);
    const auto slot = paravirt_.slot_called_by(line);
    return slot ? paravirt_.name_of(*slot) : "a pointer";
}

bool PathRules::calls_noinstr(const Line& line) {
    const auto is_noinstr = [&](SymbolId id) {
        const CodeSection* section = analysis_.code.section(analysis_.symbols[id].section);
        return section != nullptr && section->is_noinstr;
    };
    const Symbol& callee = analysis_.symbols[line.callee()];
    if (line.callee() != 0)
        return is_noinstr(line.callee()) || callee.is(StaticCall) || callee.is(NoinstrSafe);
    const auto slot = paravirt_.slot_called_by(line);
    if (!slot) return false;
    bool is_clean = true;
    for (const SymbolId target : paravirt_.targets(*slot)) {
        if (is_noinstr(target)) continue;
        const Symbol& symbol = analysis_.symbols[target];
        analysis_.report(Rule::Noinstr, symbol.place(),
                         fmt::format("{} is instrumented, but uninstrumented code calls it as {}",
                                     symbol.name, paravirt_.name_of(*slot)));
        is_clean = false;
    }
    return is_clean;
}

bool PathRules::call(const Line& line, const Context& context) {
    if (context.noinstr && context.instrumentation <= 0 && !calls_noinstr(line))
        return fault(
            Rule::Noinstr, line,
            fmt::format("uninstrumented code calls {}, which may be instrumented", callee_name(line)));
    if (context.user_access && !is_user_access_safe(line.callee()))
        return fault(Rule::UserAccess, line,
                     fmt::format("user access is still open at this call of {}", callee_name(line)));
    if (context.direction)
        return fault(Rule::DirectionFlag, line,
                     fmt::format("the direction flag is still set at this call of {}", callee_name(line)));
    return true;
}

bool PathRules::leave(const Line& line, SymbolId function, const Context& context) {
    if (context.noinstr && context.instrumentation > 0)
        return fault(Rule::Noinstr, line, "instrumentation is still on at this return");
    if (context.user_access != is_user_access_safe(function)) {
        return fault(Rule::UserAccess, line,
                     context.user_access
                         ? "user access is still open at this return"
                         : "callers count on user access staying open, but it is closed at this return");
    }
    return !context.direction ||
           fault(Rule::DirectionFlag, line, "the direction flag is still set at this return");
}

bool PathRules::change_flag(const Line& line, SymbolId function, Context& context) {
    const bool sets = line.kind == Kind::OpenUserAccess || line.kind == Kind::SetDirection;
    if (line.kind == Kind::SetDirection || line.kind == Kind::ClearDirection) {
        if (std::exchange(context.direction, sets) != sets || (!sets && function == 0)) return true;
        return fault(Rule::DirectionFlag, line,
                     sets ? "the direction flag is set already" : "the direction flag is clear already");
    }
    if (!analysis_.options.user_access) return true;
    if (std::exchange(context.user_access, sets) == sets && (sets || function != 0))
        return fault(Rule::UserAccess, line,
                     sets ? "user access is open already" : "user access is closed already");
    if (!sets && is_user_access_safe(function) && context.saved_user_access == 0)
        return fault(Rule::UserAccess, line, "callers count on user access staying open, but this closes it");
    return true;
}

bool PathRules::move_flags(const Line& line, code::Mark mark, Context& context) {
    // Only smap_save() and smap_restore() count, and they are alternatives.
    if (!line.in_group || !analysis_.options.user_access) return true;
    uint32_t& saved = context.saved_user_access;
    if (mark == code::Mark::PushFlags) {
        if (saved >> 31 != 0)
            return fault(Rule::UserAccess, line, "user access is saved more than 31 times over");
        saved = std::max(saved, 1U) << 1 | unsigned{context.user_access};
    } else if (mark == code::Mark::PopFlags && saved != 0) {
        context.user_access = (saved & 1) != 0;
        saved = saved >> 1 == 1 ? 0 : saved >> 1;
    }
    return true;
}

}  // namespace symtype::objtool
