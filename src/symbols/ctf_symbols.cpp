#include "symbols/ctf_symbols.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "object/symbol_versions.h"
#include "symbols/symbol_names.h"

namespace symtype {
namespace {

using Source = ctf::SymbolEntry::Source;

Source table_for(const object::Symbol& symbol) {
    return is_code(symbol) ? Source::FunctionTable : Source::DataTable;
}

bool is_typed(const InputSymbol* input) { return input != nullptr && input->type != TypeId::Void; }

/// Finds the aliases that the linker itself made, with --defsym or a script.
void add_aliases(std::span<const object::Symbol> symbols, std::vector<const InputSymbol*>& sources) {
    boost::unordered_flat_map<uint64_t, size_t> by_address;
    for (size_t index = 0; index < symbols.size(); ++index) {
        if (sources[index] != nullptr) by_address.emplace(symbols[index].address, index);
    }
    for (size_t index = 0; index < symbols.size(); ++index) {
        if (sources[index] != nullptr) continue;
        const auto other = by_address.find(symbols[index].address);
        if (other == by_address.end()) continue;
        object::Symbol symbol = symbols[index];
        if (symbol.size == 0 && is_code(symbol))
            symbol.size = symbols[other->second].size;  // GNU ld copies no size
        if (is_alias_of(symbol, symbols[other->second])) sources[index] = sources[other->second];
    }
}

/// Lists the symbols of one name. `global` is the one that the linker took, if any.
void list_namesakes(const LinkResolver::Namesakes& namesakes, const InputSymbol* global,
                    std::vector<ctf::LinkSymbol>& out) {
    const std::string_view name = without_version(namesakes.front()->symbol.name);
    const auto is_like_first = [&](const InputSymbol* input) {
        return input->type == namesakes.front()->type;
    };
    const InputSymbol* first =
        global != nullptr ? global
        : !is_old_version(namesakes.front()->symbol.name) && std::ranges::all_of(namesakes, is_like_first)
            ? namesakes.front()
            : nullptr;
    if (is_typed(first)) out.push_back({name, first->type, first->unit, table_for(first->symbol)});
    for (const InputSymbol* input : namesakes) {
        const bool is_old = is_old_version(input->symbol.name);
        const bool displaced = input->symbol.binding != STB_LOCAL && input->symbol.defined() && !is_old;
        if (!is_typed(input) || displaced || input == first) continue;
        const bool is_repeat = first != nullptr && input->type == first->type;
        if (is_repeat && is_old) continue;
        out.push_back(
            {is_old ? input->symbol.name : name, input->type, input->unit, Source::Variables, 0, is_repeat});
    }
}

}  // namespace

std::vector<ctf::LinkSymbol> CtfSymbols::following(const ctf::DynamicSymbols& dynamic,
                                                   bool also_others) const {
    const object::SymbolVersions versions(*target_);
    const std::span<const object::Symbol> symbols = dynamic.symbols();
    std::vector<const InputSymbol*> sources(symbols.size());
    for (uint32_t index = 1; index < symbols.size(); ++index) {
        if (symbols[index].defined() && (is_code(symbols[index]) || is_data(symbols[index])))
            sources[index] = resolver_.find(symbols[index], versions.name(index), versions.is_hidden(index));
    }
    add_aliases(symbols, sources);

    std::vector<ctf::LinkSymbol> listed;
    boost::unordered_flat_set<std::pair<std::string_view, TypeId>> exported;
    for (uint32_t index = 1; index < symbols.size(); ++index) {
        const object::Symbol& symbol = symbols[index];
        const bool has_slot = ctf::Slots::has_slot(symbol);
        if (!is_typed(sources[index]) || (!has_slot && versions.is_hidden(index))) continue;
        listed.push_back({symbol.name, sources[index]->type, sources[index]->unit,
                          has_slot ? table_for(symbol) : Source::Variables, index});
        if (also_others) exported.emplace(symbol.name, sources[index]->type);
    }
    if (!also_others) return listed;
    for (ctf::LinkSymbol other : all()) {
        other.listed_in = Source::Variables;
        if (other.is_repeat || !exported.contains({other.name, other.type})) listed.push_back(other);
    }
    return listed;
}

std::vector<ctf::LinkSymbol> CtfSymbols::all() const {
    // The target's symbols, unless they are stripped, show what the linker kept and which definition it took.
    const object::Section* table = target_ != nullptr ? target_->find_section_of_type(SHT_SYMTAB) : nullptr;
    const std::vector<object::Symbol> kept =
        table != nullptr ? object::SymbolTable(*target_, *table).all() : std::vector<object::Symbol>();
    boost::unordered_flat_map<std::string_view, const object::Symbol*, TextHash> globals(kept.size());
    for (const object::Symbol& symbol : kept) {
        if (!symbol.defined()) continue;
        const object::Symbol*& global = globals[without_version(symbol.name)];
        if (symbol.binding != STB_LOCAL && !is_old_version(symbol.name)) global = &symbol;
    }

    std::vector<ctf::LinkSymbol> listed;
    std::vector<const InputSymbol*> clones;
    for (const LinkResolver::Namesakes& namesakes : resolver_.names()) {
        const InputSymbol& first = *namesakes.front();
        const auto found = globals.find(without_version(first.symbol.name));
        const bool discarded =
            table != nullptr && found == globals.end() && first.symbol.binding != STB_LOCAL;
        if (discarded && namesakes.size() == 1) continue;
        const object::Symbol* linked = found != globals.end() ? found->second : nullptr;
        const InputSymbol* global = linked != nullptr
                                        ? resolver_.find(*linked, version_of(linked->name), false)
                                        : LinkResolver::prevailing(namesakes);
        // If the inputs do not describe the name's global, a static must not seem to.
        const InputSymbol unknown;
        list_namesakes(namesakes, linked != nullptr && global == nullptr ? &unknown : global, listed);
        for (const InputSymbol* input : namesakes) {
            if (is_typed(input) && is_code(input->symbol) &&
                input->source_name != without_version(input->symbol.name))
                clones.push_back(input);
        }
    }
    // Of some functions the compiler leaves only clones, such as f.isra.0, but users ask for f.
    for (const InputSymbol* clone : clones) {
        if (!resolver_.has(clone->source_name))
            listed.push_back({clone->source_name, clone->type, clone->unit, Source::Variables});
    }
    return listed;
}

}  // namespace symtype
