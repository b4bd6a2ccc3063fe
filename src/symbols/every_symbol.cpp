#include "symbols/every_symbol.h"

#include <algorithm>
#include <deque>
#include <map>

#include "symbols/name_binder.h"

namespace symtype {
namespace {

/// A section's entries may not overlap, so of several names for the same bytes only the first is listed.
void drop_overlaps(std::vector<Member>& variables) {
    std::ranges::stable_sort(variables, {}, &Member::extent_offset);
    uint64_t end = 0;
    std::erase_if(variables, [&](const Member& variable) {
        if (variable.extent_offset() < end) return true;
        end = uint64_t{variable.extent_offset()} + variable.extent_size();
        return false;
    });
}

uint64_t offset_in(const object::ElfFile& elf, const object::Section& section, const object::Symbol& symbol) {
    if (symbol.type != STT_TLS || elf.relocatable()) return symbol.address - section.address;
    // Once linked, a thread-local symbol counts from the first thread-local section.
    const auto first = std::ranges::find_if(
        elf.sections(), [](const object::Section& other) { return (other.flags & SHF_TLS) != 0; });
    return symbol.value - (first == elf.sections().end() ? 0 : section.address - first->address);
}

/// `elf` may be null if no symbol is in a section.
void declare_symbols(const object::ElfFile* elf, std::span<const TypedSymbol> symbols, Declarations& out) {
    OwnedGraph& graph = out.graph();
    std::map<uint32_t, std::vector<Member>> sections;
    // Several versions of a symbol may name one variable.
    boost::unordered_flat_set<std::pair<const Definition*, NameId>> declared;
    for (const auto& [symbol, text, definition] : symbols) {
        if (definition == nullptr || definition->type == TypeId::Void) continue;
        const NameId name = text.empty() || text == graph.name(definition->name) ? definition->name
                                                                                 : graph.names.intern(text);
        if (definition->kind == Kind::Variable && !declared.emplace(definition, name).second) continue;
        // A linker makes hidden symbols local, and a compiler its clones, but neither changes the source.
        const bool is_alias = name != definition->name && !definition->extras;
        const bool global = symbol.binding != STB_LOCAL || (definition->external && !is_alias);
        const TypeId id =
            out.add(*definition, name, definition->type, global ? Linkage::Global : Linkage::Static);
        if (definition->kind != Kind::Variable || !symbol.in_section()) continue;

        const object::Section& section = elf->section(symbol.section);
        const uint64_t offset = offset_in(*elf, section, symbol);
        if (symbol.size != 0 && fits(offset, symbol.size, std::min<uint64_t>(section.size, UINT32_MAX))) {
            sections[section.index].push_back(
                {NameId::None, id,
                 Member::extent(static_cast<uint32_t>(offset), static_cast<uint32_t>(symbol.size))});
        }
    }
    for (auto& [index, variables] : sections) {
        drop_overlaps(variables);
        const object::Section& section = elf->section(index);
        out.add_section(section.name, std::min<uint64_t>(section.size, UINT32_MAX), std::move(variables));
    }
}

class EverySymbol final : public SymbolPolicy {
public:
    explicit EverySymbol(ObjectFiles files) : files_(std::move(files)), binder_(files_) {}

    void configure(dwarf::Options& options) const override {
        options.wants_definition = [this](const dwarf::Candidate& candidate) {
            return binder_.wants(candidate);
        };
    }

    void declare(const dwarf::FileResult& file, Declarations& out) const override {
        declare_symbols(&files_.with_symbols(), binder_.bind(file, out.graph()), out);
    }

private:
    ObjectFiles files_;
    SymbolBinder binder_;
};

class ListedSymbols final : public SymbolPolicy {
public:
    explicit ListedSymbols(std::shared_ptr<const object::ElfFile> elf) : elf_(std::move(elf)) {}

    void configure(dwarf::Options& /*options*/) const override {}

    void declare(const dwarf::FileResult& file, Declarations& out) const override {
        std::vector<TypedSymbol> symbols = bind_by_name(elf_.get(), file, out.graph());
        std::deque<Definition> functions;
        for (TypedSymbol& symbol : symbols) {
            if (symbol.definition == nullptr || symbol.definition->kind != Kind::Function) continue;
            const Definition& listed = *symbol.definition;
            symbol.definition = &functions.emplace_back(
                Definition{.name = listed.name, .type = out.with_parameter_names(listed.type)});
        }
        declare_symbols(elf_.get(), symbols, out);
    }

private:
    std::shared_ptr<const object::ElfFile> elf_;
};

}  // namespace

std::unique_ptr<SymbolPolicy> every_symbol_policy(const ObjectFiles& files) {
    return std::make_unique<EverySymbol>(files);
}

std::unique_ptr<SymbolPolicy> listed_symbols_policy(std::shared_ptr<const object::ElfFile> elf) {
    return std::make_unique<ListedSymbols>(std::move(elf));
}

}  // namespace symtype
