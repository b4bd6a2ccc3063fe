#include "kernel/objtool/passes.h"

namespace symtype::objtool {
namespace {

class Resolver {
public:
    explicit Resolver(Analysis& analysis)
        : analysis_(analysis), code_(analysis.code), symbols_(analysis.symbols) {}

    void resolve_jump(Index index) {
        Line& line = code_[index];
        const SymbolId named = named_target(line);
        if (take_thunk(index, named)) return;
        if (named != 0 && line.in_function && !line.is_local_call &&
            (analysis_.dialect.named_jumps_are_calls || !symbols_[named].defined()))
            return add_tail_call(index, named);
        if (named != 0 && !symbols_[named].defined()) return;

        const Location place = destination(line);
        if (line.in_group && line.relocation == 0) {
            // A jump to the end of a replacement goes on after the site.
            const Group& group = analysis_.group_of(index);
            const Line& last = code_[group.last];
            const uint64_t end = group.last > code_.all().back() ? last.offset : last.end();
            if (group.frames.empty() && place.offset == end) {
                line.link = analysis_.successor(group.last);
                return;
            }
        }
        const Index target = code_.at(place);
        if (target == 0) return jump_into_instruction(index, place);
        line.link = target;
        const Line& there = code_[target];
        if (there.symbol == line.symbol || line.is_local_call) return;

        const Symbol& entered = symbols_[there.symbol];
        if (there.offset == entered.value && take_thunk(index, there.symbol)) return;
        if (line.in_function && there.in_function && entered.is_cold() && !symbols_[line.symbol].is_cold())
            symbols_.attach_cold_part(line.symbol, there.symbol);
        if (line.symbol != 0 && there.in_function && is_entry(target) &&
            entered.parent != symbols_[line.symbol].parent)
            add_tail_call(index, there.symbol);
    }

    void resolve_call(Index index) {
        Line& line = code_[index];
        SymbolId callee = named_target(line);
        if (symbols_[callee].is(IndirectThunk) && take_thunk(index, callee)) return;
        if (callee == 0) {
            const Location place = destination(line);
            callee = symbols_.starting_at(place);
            const bool is_excused = line.relocation == 0 && analysis_.is_unchecked(line);
            if (callee == 0 && !is_excused)
                analysis_.refuse(
                    line.place(),
                    fmt::format("the target of this call, {}, is no symbol and is not marked as local",
                                analysis_.describe(place)));
            if (line.relocation == 0 && line.in_function && !symbols_[callee].is_function() && !is_excused)
                analysis_.refuse(line.place(), fmt::format("this calls {}, which is not a function",
                                                           symbols_[callee].name));
        }
        line.link = callee;
        if (callee != 0) list_site(index, callee);
    }

private:
    /// The symbol that a branch is relocated against, unless that is a section's.
    [[nodiscard]] SymbolId named_target(const Line& line) const {
        const Relocation* relocation = code_.first_relocation(line);
        return relocation != nullptr && symbols_[relocation->symbol].type != STT_SECTION ? relocation->symbol
                                                                                         : 0;
    }

    [[nodiscard]] Location destination(const Line& line) const {
        const Relocation* relocation = code_.first_relocation(line);
        if (relocation == nullptr) return {line.section, code_.decode(line).target};
        return symbols_.target_of(*relocation, line.end());
    }

    /// With IBT, a direct branch may skip the ENDBR.
    [[nodiscard]] bool is_entry(Index index) const {
        const uint64_t start = symbols_[code_[index].symbol].value;
        const Line& previous = code_[code_.before(index)];
        return code_[index].offset == start || (previous.kind == Kind::Endbr && previous.offset == start);
    }

    void jump_into_instruction(Index index, Location place) {
        Line& line = code_[index];
        const Symbol& own = symbols_[line.symbol];
        if (symbols_[symbols_.starting_at(place)].is(Embedded)) return make_return(line);
        // Coverage tools leave jumps to the very end of a function on paths that never run.
        if (analysis_.allows_unreachable && line.in_function && place.section == own.section &&
            place.offset == own.value + own.size)
            return;
        analysis_.refuse(line.place(), fmt::format("no instruction starts at the target of this jump, {}",
                                                   analysis_.describe(place)));
    }

    static void make_return(Line& line) {
        line.kind = Kind::Return;
        line.needs_no_thunk = true;
    }

    bool take_thunk(Index index, SymbolId id) {
        Line& line = code_[index];
        if (symbols_[id].is(ReturnThunk)) {
            make_return(line);
            analysis_.sites.returns.push_back(index);
        } else if (symbols_[id].is(IndirectThunk)) {
            line.kind = line.kind == Kind::Call   ? Kind::IndirectCall
                        : line.kind == Kind::Jump ? Kind::IndirectJump
                                                  : Kind::IndirectBranch;
            line.needs_no_thunk = true;
            list_site(index, id);
        } else {
            return false;
        }
        return true;
    }

    void add_tail_call(Index index, SymbolId callee) {
        code_[index].is_tail_call = true;
        code_[index].link = callee;
        list_site(index, callee);
    }

    void list_site(Index index, SymbolId id) {
        Line& line = code_[index];
        const Symbol& callee = symbols_[id];
        const CodeSection& section = *code_.section(line.section);
        const Options& options = analysis_.options;
        Sites& sites = analysis_.sites;
        if (section.holds_replacements && !analysis_.dialect.sites_in_replacements) return;
        if (callee.is(StaticCall)) {
            sites.static_calls.push_back(index);
        } else if (callee.is(IndirectThunk)) {
            sites.thunk_calls.push_back(index);
        } else if (callee.is(Coverage) && section.is_noinstr && options.blank_coverage) {
            blank(index);
        } else if (callee.is(Fentry) && options.mcount) {
            if (line.is_tail_call)
                analysis_.report(check::Rule::KernelTable, line,
                                 "a tail call of __fentry__ cannot be traced");
            if (options.blank_mcount) blank(index);
            sites.mcount.push_back(index);
        } else if (line.kind == Kind::Call && !section.is_init &&
                   (!callee.is(Embedded) || analysis_.dialect.lists_embedded_calls)) {
            sites.calls.push_back(index);
        }
    }

    void blank(Index index) {
        Line& line = code_[index];
        if (line.kind == Kind::Branch)
            analysis_.refuse(line.place(), "a conditional tail call cannot be removed");
        analysis_.patches.push_back({index, line.is_tail_call});
        line.kind = Kind::Nop;
        if (line.is_tail_call) make_return(line);
        line.is_tail_call = false;
    }

    Analysis& analysis_;
    Listing& code_;
    Symbols& symbols_;
};

}  // namespace

void resolve_branches(Analysis& analysis) {
    // The tables list all jumps before all calls.
    Resolver resolver(analysis);
    for (const Index index : analysis.code.transfers()) {
        if (analysis.code[index].is_direct_jump()) resolver.resolve_jump(index);
    }
    for (const Index index : analysis.code.transfers()) {
        if (analysis.code[index].kind == Kind::Call) resolver.resolve_call(index);
        const Line& line = analysis.code[index];
        if (line.needs_no_thunk && (line.kind == Kind::Call || line.is_direct_jump()))
            analysis.refuse(line.place(), "a direct branch cannot be marked as safe without a thunk");
    }
}

}  // namespace symtype::objtool
