#include "diff/symbol_pairs.h"

#include "diff/pairing.h"
#include "support/id_index.h"

namespace symtype::diff {
namespace {

using Symbols = Few<const InterfaceSymbol*>;

bool any_is(const Symbols& symbols, Exposure exposure) {
    return std::ranges::any_of(symbols,
                               [&](const InterfaceSymbol* symbol) { return symbol->exposure == exposure; });
}

void erase_if(Symbols& symbols, auto predicate) {
    symbols.erase(std::remove_if(symbols.begin(), symbols.end(), predicate), symbols.end());
}

/// The symbols of both files, chained by name. Positions count from 1, and the new file's follow the old's.
class NameGroups {
public:
    NameGroups(std::span<const InterfaceSymbol> olds, std::span<const InterfaceSymbol> news)
        : olds_(olds), news_(news), next_(1 + olds.size() + news.size()), last_(next_.size()) {
        IdIndex index(next_.size() / 2 + next_.size() / 8);
        for (uint32_t position = 1; position < next_.size(); ++position) {
            const std::string_view name = at(position).name;
            const uint32_t first = index.intern(
                hash_text(name), [&](uint32_t other) { return at(other).name == name; },
                [&] { return position; });
            next_[std::exchange(last_[first], position)] = position;
        }
    }

    /// Calls `visit(olds, news)` for each name.
    void for_each(auto visit) const {
        for (uint32_t first = 1; first < next_.size(); ++first) {
            if (last_[first] == 0) continue;
            Symbols olds;
            Symbols news;
            for (uint32_t position = first; position != 0; position = next_[position])
                (position <= olds_.size() ? olds : news).push_back(&at(position));
            visit(olds, news);
        }
    }

private:
    [[nodiscard]] const InterfaceSymbol& at(uint32_t position) const {
        return position <= olds_.size() ? olds_[position - 1] : news_[position - 1 - olds_.size()];
    }

    std::span<const InterfaceSymbol> olds_;
    std::span<const InterfaceSymbol> news_;
    std::vector<uint32_t> next_;
    std::vector<uint32_t> last_;  ///< By the first of each chain.
};

class Pairer {
public:
    Pairer(Interface& before, Interface& after, const Scope& scope, bool exports_only, Comparison& comparison)
        : before_(before),
          after_(after),
          scope_(scope),
          exports_only_(exports_only),
          comparison_(comparison) {}

    SymbolPairs run() && {
        NameGroups(before_.symbols(), after_.symbols()).for_each([&](Symbols& olds, Symbols& news) {
            pair_namesakes(olds, news);
        });
        judge_absent(only_old_, true);
        judge_absent(only_new_, false);
        return std::move(result_);
    }

private:
    struct Lone {
        const InterfaceSymbol* symbol;
        bool needs_export;
    };

    /// Drops the symbols that are out of scope. Returns false if that is all of them.
    bool narrow(Symbols& olds, Symbols& news, const Scope::Name* asked, bool needs_export) const {
        const auto either = [&](Exposure exposure) {
            return any_is(olds, exposure) || any_is(news, exposure);
        };
        if (needs_export && !either(Exposure::Exported) &&
            (either(Exposure::Private) || (asked == nullptr && !either(Exposure::Likely))))
            return false;
        for (Symbols* symbols : {&olds, &news}) {
            if (!needs_export || symbols->size() < 2) continue;
            const Exposure most = std::ranges::max(*symbols, {}, &InterfaceSymbol::exposure)->exposure;
            erase_if(*symbols, [&](const InterfaceSymbol* symbol) { return symbol->exposure != most; });
        }
        if (asked != nullptr && !asked->versions.empty()) {
            const auto is_asked = [&](const InterfaceSymbol* symbol) {
                return symbol->version.empty() || std::ranges::count(asked->versions, symbol->version) != 0;
            };
            // A file that lacks the version keeps what it has, so that the report can say what that is.
            if (!std::ranges::any_of(olds, is_asked) && !std::ranges::any_of(news, is_asked)) return false;
            for (Symbols* symbols : {&olds, &news}) {
                const bool has_it = std::ranges::any_of(*symbols, is_asked);
                erase_if(*symbols, [&](const InterfaceSymbol* symbol) {
                    return has_it || symbols == &olds ? !is_asked(symbol) : symbol->is_old_version;
                });
            }
        }
        return true;
    }

    void pair_namesakes(Symbols& olds, Symbols& news) {
        const std::string_view name = (olds.empty() ? news : olds)[0]->name;
        const Scope::Name* asked = scope_.find(name);
        const bool needs_export = exports_only_ || (asked != nullptr && asked->needs_export);
        const bool has_versions = olds.size() > 1 || news.size() > 1;
        if (!narrow(olds, news, asked, needs_export)) return;
        if (asked != nullptr) result_.found.insert(name);
        const auto compare = [&](const InterfaceSymbol* was, const InterfaceSymbol* now) {
            compare_pair(*was, *now, asked, has_versions);
        };
        if (olds.size() == 1 && news.size() == 1) return compare(olds[0], news[0]);
        if (olds.empty() || news.empty()) {
            const Symbols& present = olds.empty() ? news : olds;
            for (const InterfaceSymbol* symbol : present) {
                if (symbol == present[0] || !symbol->version.empty())
                    (olds.empty() ? only_new_ : only_old_).push_back({symbol, needs_export});
            }
            return;
        }
        if (before_.knows_versions() && after_.knows_versions()) pair_versions(olds, news, compare);
        for (Symbols* symbols : {&olds, &news})
            erase_if(*symbols, [](const InterfaceSymbol* symbol) { return symbol->is_old_version; });

        const bool withdrawn = after_.knows_exports() && !any_is(news, Exposure::Exported);
        const bool offered = before_.knows_exports() && !any_is(olds, Exposure::Exported);
        const auto outline_in = [](Interface& file, bool exact) {
            return [&file, exact](const InterfaceSymbol* symbol) {
                return std::pair(symbol->exposure >= Exposure::Likely,
                                 file.side().outline(symbol->type, exact));
            };
        };
        for (const bool exact : {true, false})
            pair_by(olds, news, outline_in(before_, exact), outline_in(after_, exact), compare);
        pair_sole(
            olds, news, [](const InterfaceSymbol* symbol) { return symbol->exposure >= Exposure::Likely; },
            compare);
        pair_sole(olds, news, [](const InterfaceSymbol*) { return true; }, compare);
        result_.unchecked += static_cast<uint32_t>(std::min(olds.size(), news.size()));
        for (const InterfaceSymbol* symbol : olds) {
            if (withdrawn && symbol->exposure == Exposure::Exported)
                report_lone(*symbol, true, ChangeKind::Unexported);
        }
        for (const InterfaceSymbol* symbol : news) {
            if (offered && symbol->exposure == Exposure::Exported)
                report_lone(*symbol, false, ChangeKind::Exported);
        }
    }

    /// Pairs the only one on each side of which `is_meant` holds.
    static void pair_sole(Symbols& olds, Symbols& news, auto is_meant, auto compare) {
        if (std::ranges::count_if(olds, is_meant) != 1 || std::ranges::count_if(news, is_meant) != 1) return;
        compare(*std::ranges::find_if(olds, is_meant), *std::ranges::find_if(news, is_meant));
        erase_if(olds, is_meant);
        erase_if(news, is_meant);
    }

    /// Deals with the exported ones, and leaves the rest.
    void pair_versions(Symbols& olds, Symbols& news, auto compare) {
        const auto take_exported = [](Symbols& symbols) {
            const auto is_exported = [](const InterfaceSymbol* symbol) {
                return symbol->exposure == Exposure::Exported;
            };
            Symbols exported;
            std::ranges::copy_if(symbols, std::back_inserter(exported), is_exported);
            erase_if(symbols, is_exported);
            return exported;
        };
        if (!any_is(olds, Exposure::Exported) || !any_is(news, Exposure::Exported)) return;
        Symbols old_versions = take_exported(olds);
        Symbols new_versions = take_exported(news);
        const auto version = [](const InterfaceSymbol* symbol) { return symbol->version; };
        pair_by(old_versions, new_versions, version, version, compare);
        pair_sole(
            old_versions, new_versions, [](const InterfaceSymbol* symbol) { return !symbol->is_old_version; },
            compare);
        for (const InterfaceSymbol* symbol : old_versions) report_lone(*symbol, true, ChangeKind::Removed);
        for (const InterfaceSymbol* symbol : new_versions) report_lone(*symbol, false, ChangeKind::Added);
    }

    static Impact impact_of_loss(const Scope::Name* asked) {
        return asked != nullptr && asked->is_optional ? Impact::Compatible : Impact::Breaking;
    }

    /// What the symbol tables show.
    std::vector<Change> changes_between(const InterfaceSymbol& was, const InterfaceSymbol& now,
                                        const Scope::Name* asked) {
        std::vector<Change> changes;
        const auto property = [&](bool old_value, bool new_value, const char* yes, const char* no,
                                  Impact impact) {
            if (old_value != new_value)
                changes.push_back(
                    {ChangeKind::Property, impact, {old_value ? yes : no}, {new_value ? yes : no}});
        };
        const bool both_exported = was.exposure == Exposure::Exported && now.exposure == Exposure::Exported;
        if (was.exposure == Exposure::Exported && now.exposure == Exposure::Private &&
            (asked == nullptr || !scope_.is_relocatable()))
            changes.emplace_back(ChangeKind::Unexported, impact_of_loss(asked));
        if (was.exposure == Exposure::Private && now.exposure == Exposure::Exported)
            changes.emplace_back(ChangeKind::Exported, Impact::Compatible);
        if (both_exported && before_.knows_versions() && after_.knows_versions() &&
            was.version != now.version) {
            changes.push_back({ChangeKind::Version,
                               was.version.empty() ? Impact::Compatible : Impact::Breaking,
                               {std::string(was.version)},
                               {std::string(now.version)}});
        }
        if (both_exported && (asked == nullptr || asked->needs_licence)) {
            property(was.is_gpl_only, now.is_gpl_only, "GPL-only", "open to all modules",
                     now.is_gpl_only ? Impact::Breaking : Impact::Compatible);
        }
        property(was.kind == Kind::Function, now.kind == Kind::Function, "a function", "a variable",
                 Impact::Breaking);
        if (was.kind != Kind::Variable || now.kind != Kind::Variable ||
            was.size == InterfaceSymbol::kUnknownSize || now.size == InterfaceSymbol::kUnknownSize)
            return changes;
        property(was.is_thread_local, now.is_thread_local, "thread-local", "shared by all threads",
                 Impact::Breaking);
        const uint64_t old_size = before_.side().graph().size_of(was.type).value_or(0);
        const uint64_t new_size = after_.side().graph().size_of(now.type).value_or(0);
        // Where the types differ in size, the change is theirs. A flexible array or a vtable has no type to
        // show it.
        if (was.size != now.size && (old_size == new_size || old_size == 0 || new_size == 0))
            changes.push_back(size_change(Impact::Breaking, was.size, now.size));
        return changes;
    }

    std::string_view title_of(const InterfaceSymbol& symbol, bool with_version) {
        if (!with_version || symbol.version.empty()) return symbol.name;
        return result_.titles.emplace_back(fmt::format("{}@{}", symbol.name, symbol.version));
    }

    void compare_pair(const InterfaceSymbol& was, const InterfaceSymbol& now, const Scope::Name* asked,
                      bool has_versions) {
        std::vector<Change> changes = changes_between(was, now, asked);
        const std::string_view title = title_of(was, has_versions);
        const bool out_of_scope = (exports_only_ || (asked != nullptr && asked->needs_export)) &&
                                  (was.exposure == Exposure::Private || now.exposure == Exposure::Private);
        if (!out_of_scope && was.kind == now.kind) {
            if (was.typed() && now.typed()) {
                ++result_.compared;
                return comparison_.add_symbol(was.kind, title, was.type, now.type, std::move(changes));
            }
            if (was.typed() != now.typed()) {
                changes.emplace_back(was.typed() ? ChangeKind::TypeLost : ChangeKind::TypeGained,
                                     Impact::Unknown);
            } else {
                ++result_.unchecked;
            }
        }
        if (!changes.empty())
            result_.findings.push_back(
                {was.kind, std::string(title), was.type, now.type, std::move(changes)});
    }

    void report_lone(const InterfaceSymbol& symbol, bool is_old, ChangeKind kind) {
        const Impact impact = kind == ChangeKind::TypeLost || kind == ChangeKind::TypeGained ? Impact::Unknown
                              : is_old ? impact_of_loss(scope_.find(symbol.name))
                                       : Impact::Compatible;
        Finding& finding =
            result_.findings.emplace_back(Finding{symbol.kind, std::string(title_of(symbol, true))});
        (is_old ? finding.before : finding.after) = symbol.type;
        finding.changes.emplace_back(kind, impact);
    }

    /// A name that one file's list lacks may be gone, or private there, or only without a type.
    void judge_absent(const std::vector<Lone>& lones, bool is_old) {
        Interface& own = is_old ? before_ : after_;
        Interface& other = is_old ? after_ : before_;
        NameSet names(lones.size());
        for (const Lone& lone : lones) names.insert(lone.symbol->name);
        const NameSet defined = other.defined_among(names);
        const ChangeKind absent = is_old ? ChangeKind::Removed : ChangeKind::Added;
        const ChangeKind untyped = is_old ? ChangeKind::TypeLost : ChangeKind::TypeGained;
        const bool other_has_table = other.has_full_symbol_table();
        for (const auto& [symbol, needs_export] : lones) {
            const bool is_defined = defined.contains(symbol->name);
            const bool is_exported = symbol->exposure == Exposure::Exported;
            if (is_exported && other.knows_exports()) {
                const ChangeKind hidden = is_old ? ChangeKind::Unexported : ChangeKind::Exported;
                report_lone(*symbol, is_old, is_defined ? hidden : absent);
            } else if (is_defined) {
                if (symbol->typed() && !(needs_export && other.knows_exports()))
                    report_lone(*symbol, is_old, untyped);
            } else if (other_has_table) {
                report_lone(*symbol, is_old, absent);
            } else if (symbol->typed() && !symbol->is_old_version &&
                       !(needs_export && other.knows_exports())) {
                // A kernel's BTF leaves out most variables and some functions.
                report_lone(*symbol, is_old,
                            other.is_kernel() && other.format() != own.format() ? untyped : absent);
            }
        }
    }

    Interface& before_;
    Interface& after_;
    const Scope& scope_;
    bool exports_only_;
    Comparison& comparison_;
    std::vector<Lone> only_old_;
    std::vector<Lone> only_new_;

    SymbolPairs result_;
};

}  // namespace

SymbolPairs pair_symbols(Interface& before, Interface& after, const Scope& scope, bool exports_only,
                         Comparison& comparison) {
    return Pairer(before, after, scope, exports_only, comparison).run();
}

}  // namespace symtype::diff
