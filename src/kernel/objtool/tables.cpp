#include "kernel/objtool/tables.h"

#include <algorithm>

namespace symtype::objtool {
namespace {

constexpr std::string_view kTrampolinePrefix = "__SCT__";
constexpr std::string_view kKeyPrefix = "__SCK__";

void apply_patch(const Analysis& analysis, const Patch& patch, object::ElfEditor& editor,
                 object::SymbolEditor& symbols) {
    using namespace std::string_view_literals;
    const Line& line = analysis.code[patch.index];
    const std::string_view code = patch.returns      ? "\xc3\xcc\x0f\x1f\x00"sv
                                  : line.length == 2 ? "\x66\x90"sv
                                                     : "\x0f\x1f\x44\x00\x00"sv;
    if (code.size() != line.length)
        analysis.refuse(line.place(), "an instruction of this length cannot be removed");
    editor.overwrite(line.section, line.offset, as_bytes(code));
    if (const Relocation* relocation = analysis.code.first_relocation(line))
        symbols.void_relocation(analysis.symbols.relocation_table(line.section), relocation->index);
}

/// A second table would have the kernel patch each site twice.
bool is_missing(Analysis& analysis, std::string_view name) {
    const object::Section* old = analysis.elf.find_section(name);
    if (old != nullptr)
        analysis.report(check::Rule::KernelTable, Location{old->index, 0},
                        "this table exists already, and is left as it is");
    return old == nullptr;
}

void write_sites(TableWriter& writer, std::string_view name, std::span<const Index> sites) {
    if (!is_missing(writer.analysis(), name) || sites.empty()) return;
    std::vector<Location> places;
    places.reserve(sites.size());
    for (const Index index : sites) places.push_back(writer.analysis().code[index].place());
    writer.add_places(name, places);
}

void write_static_calls(TableWriter& writer) {
    constexpr TableWriter::Layout kLayout{".static_call_sites", 8, 1, SHF_ALLOC | SHF_WRITE};
    Analysis& analysis = writer.analysis();
    if (!is_missing(analysis, kLayout.name) || analysis.sites.static_calls.empty()) return;
    boost::unordered_flat_map<std::string_view, SymbolId> keys;
    for (SymbolId id = 0; const Symbol& symbol : analysis.symbols.all()) {
        if (symbol.name.starts_with(kKeyPrefix)) keys.emplace(symbol.name.substr(kKeyPrefix.size()), id);
        ++id;
    }
    std::vector<object::Relocation> relocations;
    for (const Index index : analysis.sites.static_calls) {
        const Line& line = analysis.code[index];
        const std::string_view name = analysis.symbols[line.callee()].name.substr(kTrampolinePrefix.size());
        const auto key = keys.find(name);
        // A module may be given only the trampoline. The loader then looks the key up.
        if (key == keys.end() && !analysis.options.module)
            analysis.refuse(line.place(),
                            fmt::format("the key of this static call, {}{}, is missing", kKeyPrefix, name));
        const uint64_t offset = 4 * relocations.size();
        relocations.push_back(writer.reference(offset, line.place()));
        relocations.push_back({offset + 4, key != keys.end() ? key->second : line.callee(), R_X86_64_PC32,
                               line.is_tail_call ? 1 : 0});
    }
    writer.add_section(kLayout, std::vector<uint8_t>(4 * relocations.size()), relocations);
}

void write_mcount(TableWriter& writer) {
    constexpr TableWriter::Layout kLayout{"__mcount_loc", 8, 8};
    Analysis& analysis = writer.analysis();
    if (!is_missing(analysis, kLayout.name) || analysis.sites.mcount.empty()) return;
    std::vector<object::Relocation> relocations;
    relocations.reserve(analysis.sites.mcount.size());
    for (const Index index : analysis.sites.mcount)
        relocations.push_back(
            writer.reference(8 * relocations.size(), analysis.code[index].place(), R_X86_64_64));
    writer.add_section(kLayout, std::vector<uint8_t>(8 * relocations.size()), relocations);
}

void write_cfi_sites(TableWriter& writer) {
    Analysis& analysis = writer.analysis();
    if (!is_missing(analysis, ".cfi_sites")) return;
    const Symbols& symbols = analysis.symbols;
    std::vector<SymbolId> preambles;
    analysis.for_each_function([&](SymbolId id) {
        if (symbols[id].name.starts_with("__cfi_")) preambles.push_back(id);
    });
    if (analysis.dialect.cfi_sites_by_symbol) std::ranges::sort(preambles);
    std::vector<Location> places;
    places.reserve(preambles.size());
    for (const SymbolId id : preambles) places.push_back(symbols[id].place());
    writer.add_places(".cfi_sites", places);
}

}  // namespace

object::Relocation TableWriter::reference(uint64_t offset, Location place, uint32_t type) {
    return {offset, symbols_.section_symbol(place.section), type, static_cast<int64_t>(place.offset)};
}

void TableWriter::add_section(const Layout& layout, std::vector<uint8_t> contents,
                              std::vector<object::Relocation> relocations) {
    const uint32_t index = editor_.add_section(layout.name, {.type = SHT_PROGBITS,
                                                             .flags = layout.flags,
                                                             .alignment = layout.alignment,
                                                             .entry_size = layout.record_size});
    const bool has_relocations = !relocations.empty() || contents.empty();
    editor_.set_contents(index, std::move(contents));
    if (has_relocations) symbols_.set_relocations(index, layout.name, std::move(relocations));
}

void TableWriter::add_places(std::string_view name, std::span<const Location> places) {
    std::vector<object::Relocation> relocations;
    relocations.reserve(places.size());
    for (const Location place : places) relocations.push_back(reference(4 * relocations.size(), place));
    add_section({name}, std::vector<uint8_t>(4 * places.size()), std::move(relocations));
}

void write_results(Analysis& analysis, object::ElfEditor& editor) {
    const Options& options = analysis.options;
    const Sites& sites = analysis.sites;
    TableWriter writer(analysis, editor);
    for (const Patch& patch : analysis.patches) apply_patch(analysis, patch, editor, writer.symbols());
    // This is objtool's order, which decides that of the sections in a module.
    const bool later = analysis.dialect.cfi_sites_by_symbol;
    if (options.static_calls) write_static_calls(writer);
    if (options.retpoline) write_sites(writer, ".retpoline_sites", sites.thunk_calls);
    if (options.cfi_sites && !later) write_cfi_sites(writer);
    if (options.rethunk) write_sites(writer, ".return_sites", sites.returns);
    if (options.rethunk && options.call_sites) write_sites(writer, ".call_sites", sites.calls);
    if (options.mcount) write_mcount(writer);
    if (options.prefix != 0) write_prefix_symbols(writer);
    if (options.cfi_sites && later) write_cfi_sites(writer);
    if (options.ibt) write_sites(writer, ".ibt_endbr_seal", sites.seals);
    if (options.orc && !analysis.code.all().empty()) write_orc(writer);
    writer.symbols().commit();
}

}  // namespace symtype::objtool
