#include "import/candidates.h"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <filesystem>
#include <fmt/ranges.h>

#include "symbols/symbol_names.h"
#include "symbols/symbol_search.h"
#include "types/definition.h"

namespace symtype::imports {
namespace {

/// What gcc calls each unit that it compiles at link time.
constexpr std::string_view kLinkTimeUnit = "<artificial>";

/// Empty if the provider can be searched.
std::string why_closed(TypedFile& provider) {
    if (!provider.why_untyped().empty()) return provider.name() + ' ' + provider.why_untyped();
    return provider.has_symbol_table() ? "" : provider.name() + " has no symbol table";
}

/// Whether DWARF knows it as a function or variable of its unit, and not as a function's own static.
bool has_unit_scope(const SymbolInfo& symbol) { return symbol.definition && !symbol.definition->in_function; }

/// Link-time optimisation renames a static whose name is taken, or that another partition uses. That is still
/// the thing itself.
bool is_derived(const SymbolInfo& symbol) {
    std::string_view suffix = without_version(symbol.name).substr(source_name_of(symbol.name).size());
    if (suffix.empty()) return false;
    suffix = suffix.substr(0, suffix.find_last_not_of("0123456789") + 1);
    return !has_unit_scope(symbol) || (suffix != ".lto_priv." && suffix != ".llvm.");
}

/// Whether `path` ends in the whole components of `wanted`.
bool is_file(std::string_view path, std::string_view wanted) {
    const auto normal = [](std::string_view text) {
        return ("/" / std::filesystem::path(text)).lexically_normal().string();
    };
    return normal(path).ends_with(normal(wanted));
}

bool is_same_place(const Candidate& one, const Candidate& other) {
    return one.provider == other.provider && one.symbol.section == other.symbol.section &&
           one.symbol.placement->address == other.symbol.placement->address;
}

/// Whether it is a part or a copy of a function that is also there whole, or is no rival for another reason.
bool is_beside(const Candidate& derived, const Candidate& whole) {
    const std::string_view file = whole.symbol.source_file;
    const std::string_view own_file = derived.symbol.source_file;
    const bool same_file = derived.symbol.typed() ? own_file == file : base_name(own_file) == base_name(file);
    if (whole.is_derived) return false;
    // clang's link-time optimisation tells the statics of two units apart as "name" and "name.1".
    if (derived.symbol.kind != Kind::Function && !has_unit_scope(derived.symbol)) return true;
    return derived.symbol.name.starts_with(without_version(whole.symbol.name)) &&
           (file.empty() || own_file.empty() || (derived.provider == whole.provider && same_file));
}

std::string list(std::span<const Candidate> candidates, std::span<TypedFile> providers) {
    constexpr size_t kMost = 8;
    std::vector<std::string> places;
    for (const Candidate& candidate : candidates.first(std::min(candidates.size(), kMost))) {
        std::string& place = places.emplace_back(candidate.symbol.name);
        if (!candidate.symbol.source_file.empty()) place += " of " + candidate.symbol.source_file;
        if (providers.size() > 1) place += " in " + providers[candidate.provider].name();
    }
    if (candidates.size() > kMost) places.push_back(fmt::format("{} more", candidates.size() - kMost));
    return fmt::to_string(fmt::join(places, ", "));
}

}  // namespace

CandidateSearch::CandidateSearch(std::span<TypedFile> providers) : providers_(providers) {
    for (size_t at = 0; at < providers.size(); ++at) {
        if (why_closed(providers[at]).empty()) open_.emplace_back(at, *providers[at].symbol_file());
    }
}

std::vector<SymbolInfo> CandidateSearch::Open::symbols_for(const std::string& name) const {
    std::vector<SymbolInfo> found;
    const auto add = [&](std::string_view spelling) {
        std::ranges::move(find_symbols_named(symbols, spelling, false), std::back_inserter(found));
        std::ranges::move(find_symbols_named(symbols, spelling, true), std::back_inserter(found));
    };
    add(name);
    if (found.empty()) std::ranges::for_each(mangled.of(name), add);
    // A new program gets the default version, unless it names another.
    if (std::ranges::any_of(
            found, [](const SymbolInfo& symbol) { return symbol.name.find("@@") != std::string::npos; }))
        std::erase_if(found, [](const SymbolInfo& symbol) { return is_old_version(symbol.name); });
    return found;
}

Refusal CandidateSearch::refuse_missing(const Request& request) {
    // Each search for similar names reads them all, and nobody reads that much advice.
    constexpr size_t kMostAdvised = 100;
    NearNames near(request.symbol);
    if (++missing_count_ <= kMostAdvised) {
        for (const Open& open : open_) consider_symbol_names(open.symbols.file(), near);
    }
    const std::vector<std::string> names = near.best();
    return {Reason::Missing,
            fmt::format("{} symbol of this name; it may have been inlined or optimised away{}{}",
                        providers_.size() == 1 ? providers_[0].name() + " has no" : "no provider has a",
                        names.empty() ? "" : "; similar names: ", fmt::join(names, ", "))};
}

std::string CandidateSearch::qualify(const std::string& name, std::string_view scope) const {
    std::string outer = boost::erase_all_copy(std::string(scope), "(anonymous namespace)::");
    while (outer.ends_with("::")) {
        const auto defines = [&](const Open& open) { return !open.mangled.of(outer + name).empty(); };
        if (std::ranges::any_of(open_, defines)) return outer + name;
        outer.resize(outer.size() - 2);
        outer.resize(outer.rfind(':') + 1);
    }
    return name;
}

std::vector<std::vector<Candidate>> CandidateSearch::find(std::span<const Request> requests) {
    std::vector<std::vector<Candidate>> candidates(requests.size());
    for (const Open& open : open_) {
        std::vector<SymbolInfo> symbols;
        std::vector<size_t> askers;
        for (size_t request = 0; request < requests.size(); ++request) {
            std::ranges::move(open.symbols_for(requests[request].symbol), std::back_inserter(symbols));
            askers.resize(symbols.size(), request);
        }
        if (!symbols.empty()) providers_[open.provider].define(symbols);
        for (size_t at = 0; at < symbols.size(); ++at) {
            const bool derived = is_derived(symbols[at]);
            candidates[askers[at]].push_back({open.provider, std::move(symbols[at]), derived});
        }
    }
    return candidates;
}

std::variant<Candidate, Refusal> CandidateSearch::choose(const Request& request,
                                                         std::vector<Candidate> candidates) {
    if (candidates.empty()) {
        for (TypedFile& provider : providers_) {
            if (std::string why = why_closed(provider); !why.empty())
                return Refusal{Reason::Untyped, std::move(why)};
        }
        return refuse_missing(request);
    }
    std::vector<Candidate> left;
    for (const Candidate& candidate : candidates) {
        const auto is_known = [&](const Candidate& other) { return is_same_place(candidate, other); };
        const auto is_whole = [&](const Candidate& other) { return is_beside(candidate, other); };
        if (!request.source_file.empty() && !is_file(candidate.symbol.source_file, request.source_file))
            continue;
        if (std::ranges::none_of(left, is_known) &&
            (!candidate.is_derived || std::ranges::none_of(candidates, is_whole)))
            left.push_back(candidate);
    }
    const auto has_lost_unit = [](const Candidate& each) { return each.symbol.source_file == kLinkTimeUnit; };
    if (left.empty() && std::ranges::any_of(candidates, has_lost_unit)) {
        return Refusal{Reason::Missing,
                       fmt::format("link-time optimisation has hidden the source file: name one of {} with "
                                   "SYMTYPE_IMPORT_AS, and no file",
                                   list(candidates, providers_))};
    }
    if (left.empty()) {
        return Refusal{Reason::Missing, fmt::format("{} does not define it; there is {}", request.source_file,
                                                    list(candidates, providers_))};
    }
    if (std::ranges::all_of(left, &Candidate::is_derived)) {
        const bool is_code = left[0].symbol.kind == Kind::Function;
        return Refusal{Reason::Clone,
                       fmt::format("there is only {}: {}", list(left, providers_),
                                   is_code ? "a compiler's clone, which may take other arguments"
                                           : "a function's own static, or a compiler's copy")};
    }
    if (left.size() == 1) return std::move(left[0]);
    const bool needs_symbol =
        has_lost_unit(left[0]) || source_name_of(left[0].symbol.name) != source_name_of(left[1].symbol.name);
    return Refusal{Reason::Ambiguous,
                   fmt::format("{} symbols have this name: {}; {}", left.size(), list(left, providers_),
                               needs_symbol ? "name one with SYMTYPE_IMPORT_AS"
                                            : "name the source file with SYMTYPE_IMPORT_FROM")};
}

}  // namespace symtype::imports
