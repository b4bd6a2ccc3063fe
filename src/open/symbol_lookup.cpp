#include "open/symbol_lookup.h"

#include <algorithm>

#include "symbols/mangled_names.h"
#include "symbols/symbol_names.h"
#include "symbols/symbol_search.h"

namespace symtype {
namespace {

/// Finds symbols in a file's symbol table, and then types them all in one go.
class SymbolLookup {
public:
    explicit SymbolLookup(TypedFile& file)
        : file_(file), finder_(*file.symbol_file()), mangled_(finder_.file()) {}

    std::vector<std::vector<SymbolInfo>> run(std::span<const SymbolQuery> queries) {
        std::vector<std::vector<SymbolInfo>> answers;
        std::vector<SymbolInfo> typed;  // all but mere declarations, which have their type
        for (const SymbolQuery& query : queries) {
            answers.push_back(std::visit([&](auto wanted) { return find(wanted); }, query));
            for (const SymbolInfo& symbol : answers.back()) {
                if (symbol.placement)
                    typed.push_back(std::holds_alternative<uint64_t>(query) ? whole_of(symbol) : symbol);
            }
        }
        file_.assign_types(typed);
        auto next = typed.begin();
        for (size_t index = 0; index < queries.size(); ++index) {
            for (SymbolInfo& symbol : answers[index]) {
                if (symbol.placement) take_type(symbol, std::move(*next++));
            }
            if (const auto* name = std::get_if<std::string_view>(&queries[index]))
                add_unmatched_declarations(*name, answers[index]);
        }
        return answers;
    }

private:
    static void take_type(SymbolInfo& symbol, SymbolInfo typed) {
        if (typed.placement->index == symbol.placement->index) {
            symbol = std::move(typed);
        } else {
            std::tie(symbol.graph, symbol.type, symbol.format) =
                std::tie(typed.graph, typed.type, typed.format);
        }
    }

    std::vector<SymbolInfo> find(uint64_t address) { return find_symbols_at(finder_, *file_.elf(), address); }

    std::vector<SymbolInfo> find(std::string_view name) {
        std::vector<SymbolInfo> symbols = find_symbols_named(finder_, name, false);
        if (symbols.empty() && !version_of(name).empty()) {
            if (!versions_) versions_.emplace(*file_.elf());
            symbols = find_symbols_named(finder_, without_version(name), false);
            std::erase_if(symbols, [&](const SymbolInfo& symbol) {
                return !versions_->has(symbol.placement->address, name);
            });
        }
        if (symbols.empty()) symbols = file_.compact_declarations(name);
        if (symbols.empty()) symbols = find_symbols_named(finder_, name, true);
        if (!symbols.empty()) return symbols;
        for (const std::string& mangled : mangled_.of(name))
            std::ranges::move(find_symbols_named(finder_, mangled, false), std::back_inserter(symbols));
        return symbols;
    }

    /// The rarely run part of a function has a symbol of its own, but no definition.
    SymbolInfo whole_of(const SymbolInfo& symbol) {
        const size_t suffix = symbol.name.rfind(".cold");
        if (suffix == std::string::npos) return symbol;
        std::vector<SymbolInfo> wholes = find_symbols_named(finder_, symbol.name.substr(0, suffix), false);
        if (wholes.size() > 1)
            std::erase_if(wholes,
                          [&](const SymbolInfo& whole) { return whole.source_file != symbol.source_file; });
        return wholes.size() == 1 ? wholes.front() : symbol;
    }

    /// The compact format may declare what it cannot match to one of several symbols.
    void add_unmatched_declarations(std::string_view name, std::vector<SymbolInfo>& symbols) {
        const auto is_open = [](const SymbolInfo& symbol) { return symbol.placement && !symbol.typed(); };
        if (symbols.size() > 1 && std::ranges::all_of(symbols, is_open))
            std::ranges::move(file_.compact_declarations(name), std::back_inserter(symbols));
    }

    TypedFile& file_;
    object::SymbolFinder finder_;
    MangledNames mangled_;
    std::optional<ExportedVersions> versions_;
};

}  // namespace

std::vector<std::vector<SymbolInfo>> look_up_symbols(TypedFile& file, std::span<const SymbolQuery> queries) {
    if (queries.empty()) return {};
    if (file.has_symbol_table()) return SymbolLookup(file).run(queries);
    std::vector<std::vector<SymbolInfo>> answers;
    for (const SymbolQuery& query : queries) {
        const auto* name = std::get_if<std::string_view>(&query);
        if (name == nullptr) fail(file.name(), "has no symbol table, so nothing can be found by its address");
        answers.push_back(file.primary().declarations(*name));
    }
    return answers;
}

}  // namespace symtype
