#include "symbols/link_resolver.h"

#include "symbols/symbol_names.h"

namespace symtype {
namespace {

std::pair<int, uint64_t> strength(const object::Symbol& symbol) {
    if (symbol.section == object::Symbol::kCommon) return {1, symbol.size};
    return {symbol.binding == STB_WEAK ? 0 : 2, 0};
}

/// The first of the candidates with the highest merit. `merit` gives nothing for one that is out of the
/// question.
const InputSymbol* best_of(const LinkResolver::Namesakes& candidates, auto merit) {
    const InputSymbol* best = nullptr;
    decltype(merit(*best)) highest;
    for (const InputSymbol* candidate : candidates) {
        if (const auto score = merit(*candidate); score > highest) {
            highest = score;
            best = candidate;
        }
    }
    return best;
}

}  // namespace

LinkResolver::LinkResolver(std::span<const InputSymbol> symbols) : index_(symbols.size()) {
    for (const InputSymbol& input : symbols) {
        const auto [entry, is_new] = index_.try_emplace(without_version(input.symbol.name), names_.size());
        if (is_new) names_.emplace_back();
        names_[entry->second].push_back(&input);
    }
}

const InputSymbol* LinkResolver::find(const object::Symbol& linked, std::string_view version,
                                      bool is_old_version) const {
    const auto found = index_.find(without_version(linked.name));
    if (found == index_.end()) return nullptr;
    // The linked symbol's own size and binding outrank the order of the inputs, which may not be the link's.
    using Merit = std::tuple<bool, bool, bool, bool, std::pair<int, uint64_t>>;
    return best_of(names_[found->second], [&](const InputSymbol& input) -> std::optional<Merit> {
        const object::Symbol& symbol = input.symbol;
        if (is_code(symbol) != is_code(linked)) return std::nullopt;
        const bool same_place =
            input.is_linked && symbol.address == linked.address && symbol.size == linked.size;
        const std::string_view stated = version_of(symbol.name);
        const bool is_weak = symbol.binding == STB_WEAK;
        const bool impossible = symbol.binding == STB_LOCAL ||
                                (stated.empty() ? is_old_version : stated != version) ||
                                (is_weak && linked.binding == STB_GLOBAL) ||
                                (is_data(symbol) && symbol.in_section() && symbol.size != linked.size);
        if (impossible && !same_place) return std::nullopt;
        return Merit{same_place, !stated.empty(), is_weak == (linked.binding == STB_WEAK),
                     symbol.size == linked.size, strength(symbol)};
    });
}

const InputSymbol* LinkResolver::prevailing(const Namesakes& namesakes) {
    return best_of(namesakes, [](const InputSymbol& input) {
        const bool competes = input.symbol.binding != STB_LOCAL && !is_old_version(input.symbol.name);
        return competes ? std::optional(strength(input.symbol)) : std::nullopt;
    });
}

}  // namespace symtype
