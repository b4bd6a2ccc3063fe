// A library or a program is read from its symbol table, which knows versions, sizes and aliases, and its
// types are bound to that. A kernel, an archive and a raw file are read from what their types declare. For a
// kernel that is a matter of speed: its table is three times as long, and mostly what BTF has no types for.

#include "diff/interface.h"

#include <algorithm>

#include "object/archive.h"
#include "object/dynamic.h"
#include "symbols/symbol_names.h"
#include "symbols/symbol_search.h"

namespace symtype::diff {
namespace {

OpenOptions with_whole_graph(OpenOptions options) {
    options.whole_graph = options.binds_forwards = true;
    return options;
}

bool holds_kernel(TypedFile& file) {
    if (object::is_archive(file.image())) return false;
    if (const object::ElfFile* elf = file.elf()) {
        if (kernel::is_module(*elf) || kernel::has_export_table(*elf)) return true;
        if (elf->find_section(".init.text") == nullptr || elf->relocatable()) return false;
        if (file.primary().format() == "DWARF") return true;
    }
    return file.primary().first_own_type() != TypeId{1} ||
           !file.primary().graph()->select({Kind::Function}, "start_kernel").empty();
}

/// Whether a compiler made it from another: "name.isra.0", "name.1". Rust's mangling has dots of its own.
bool is_derived(std::string_view name) {
    return name.find('.', 1) != std::string_view::npos && !(name.starts_with("_ZN") && name.ends_with('E'));
}

bool is_library(const object::ElfFile& file) {
    return file.header().type == ET_DYN &&
           (file.find_section(".interp") == nullptr || !object::soname_of(file).empty());
}

/// What an archive's members offer to a link.
std::vector<kernel::Export> globals_of_archive(const Blob& archive) {
    std::vector<kernel::Export> globals;
    for (const Blob& member : object::archive_members(archive)) {
        if (!object::ElfFile::recognises(member)) continue;
        for (const SymbolInfo& symbol : find_all_symbols(object::ElfFile(member))) {
            if (symbol.placement->binding != "local" && !is_derived(symbol.name))
                globals.push_back({std::string(without_version(symbol.name)), symbol.kind == Kind::Function});
        }
    }
    return globals;
}

InterfaceSymbol interface_symbol(const SymbolInfo& symbol, bool exported) {
    return {.name = without_version(symbol.name),
            .version = version_of(symbol.name),
            .size = symbol.size.value_or(InterfaceSymbol::kUnknownSize),
            .type = symbol.type,
            .kind = symbol.kind,
            .exposure = exported ? Exposure::Exported : Exposure::Private,
            .is_old_version = is_old_version(symbol.name),
            .is_thread_local = symbol.placement->is_thread_local};
}

/// Appends the symbols of the fullest table that `symbols` lacks, those that are global first. Returns where
/// those end. A compiler's clones and a function's statics are left out: their names mean nothing.
size_t append_table_symbols(TypedFile& file, std::vector<SymbolInfo>& symbols) {
    boost::unordered_flat_set<std::pair<std::string, uint64_t>> listed;
    for (const SymbolInfo& symbol : symbols)
        listed.emplace(without_version(symbol.name), symbol.placement->address);
    NameSet copies;
    const std::vector<object::NeededSymbol> needed = object::needed_symbols(*file.elf());
    for (const object::NeededSymbol& symbol : needed) {
        if (symbol.is_copy) copies.insert(symbol.name);
    }
    std::vector<SymbolInfo> more = find_all_symbols(*file.symbol_file());
    std::erase_if(more, [&](const SymbolInfo& symbol) {
        const std::string name(without_version(symbol.name));
        return is_derived(name) || copies.contains(name) ||
               listed.contains({name, symbol.placement->address});
    });
    const auto is_global = [&](const SymbolInfo& symbol) {
        return symbol.placement->binding != "local" &&
               (!symbol.placement->is_hidden || file.elf()->relocatable());
    };
    const size_t end = symbols.size() + more.size() - std::ranges::stable_partition(more, is_global).size();
    std::ranges::move(more, std::back_inserter(symbols));
    return end;
}

}  // namespace

Interface::Interface(Blob image, OpenOptions options)
    : file_(std::move(image), with_whole_graph(std::move(options))), is_kernel_(holds_kernel(file_)) {}

void Interface::load(const Scope& scope, bool with_private) {
    if (!is_kernel_ && file_.has_symbol_table()) {
        load_from_symbol_table(scope, with_private);
    } else {
        load_from_declarations(scope);
    }
    side_.emplace(*graph_, Vocabulary::of(format()), file_.name());
}

bool Interface::has_full_symbol_table() {
    return file_.has_symbol_table() && file_.symbol_file()->find_section_of_type(SHT_SYMTAB) != nullptr;
}

void Interface::load_from_symbol_table(const Scope& scope, bool with_private) {
    const object::ElfFile& elf = *file_.elf();
    knows_exports_ = true;
    if (is_library(elf) || !has_full_symbol_table()) from_table_ = find_dynamic_exports(elf);
    knows_versions_ = !from_table_.empty();
    size_t exported = from_table_.size();
    if (has_full_symbol_table() && (with_private || !knows_versions_)) {
        const size_t globals = append_table_symbols(file_, from_table_);
        if (!knows_versions_) exported = globals;
        if (!with_private) from_table_.resize(exported);
    }
    const auto is_unwanted = [&](const SymbolInfo& symbol) {
        return !scope.includes(without_version(symbol.name));
    };
    exported -=
        static_cast<size_t>(std::ranges::count_if(std::span(from_table_).first(exported), is_unwanted));
    std::erase_if(from_table_, is_unwanted);

    file_.first_source([&](TypeSource& source) {
        source_ = &source;
        for (SymbolInfo& symbol : from_table_) {
            symbol.graph = nullptr;
            symbol.type = TypeId::Void;
        }
        if (!from_table_.empty()) source.assign_types(from_table_);
        return std::ranges::all_of(from_table_, &SymbolInfo::typed);
    });
    const auto typed = std::ranges::find_if(from_table_, &SymbolInfo::typed);
    graph_ = typed != from_table_.end() ? typed->graph : source_->graph();
    for (const SymbolInfo& symbol : from_table_)
        symbols_.push_back(interface_symbol(symbol, symbols_.size() < exported));
    if (with_private && !has_full_symbol_table()) {
        NameSet taken;
        for (const InterfaceSymbol& symbol : symbols_) taken.insert(symbol.name);
        const size_t first = symbols_.size();
        add_declarations(scope, taken);
        for (InterfaceSymbol& symbol : std::span(symbols_).subspan(first))
            symbol.exposure = Exposure::Private;
    }
}

void Interface::load_from_declarations(const Scope& scope) {
    if (object::is_archive(file_.image())) {
        exports_ = globals_of_archive(file_.image());
        knows_exports_ = true;
    } else if (auto exports = file_.elf() != nullptr ? kernel::exports_of(*file_.elf()) : std::nullopt) {
        exports_ = std::move(*exports);
        knows_exports_ = true;
    }
    file_.first_source([&](TypeSource& source) {
        source_ = &source;
        graph_ = source.graph();
        symbols_.clear();
        add_declarations(scope, {});
        // A kernel's DWARF takes fifty times as long as its BTF, so only names are worth it.
        return !scope.is_narrow() || scope.is_relocatable() || !lacks_named_types(scope);
    });
    if (knows_exports_) apply_exports(scope);
}

void Interface::add_declarations(const Scope& scope, const NameSet& taken) {
    const std::vector<TypeId> ids = graph_->select(kDeclarations, std::nullopt);
    const std::span own(std::ranges::lower_bound(ids, first_own_type()), ids.end());
    const size_t first = symbols_.size();
    if (!scope.is_narrow()) symbols_.reserve(first + own.size() + exports_.size());
    bool tells_linkage = false;
    for (const TypeId id : own) {
        const Type declaration = graph_->type(id);
        const Linkage linkage{static_cast<uint8_t>(declaration.detail)};
        tells_linkage |= declaration.kind == Kind::Function && linkage == Linkage::Global;
        const std::string_view stated = graph_->name(declaration.name);
        const std::string_view name = is_derived(stated) ? source_name_of(stated) : stated;
        if (linkage == Linkage::Extern || !scope.includes(name) || (!taken.empty() && taken.contains(name)))
            continue;
        symbols_.push_back({.name = name,
                            .type = declaration.target,
                            .kind = declaration.kind,
                            .exposure = linkage == Linkage::Global && name.size() == stated.size()
                                            ? Exposure::Likely
                                            : Exposure::Unlikely});
    }
    // pahole calls every function static.
    if (tells_linkage || is_kernel_) return;
    for (InterfaceSymbol& symbol : std::span(symbols_).subspan(first)) {
        if (symbol.kind == Kind::Function) symbol.exposure = Exposure::Likely;
    }
}

void Interface::apply_exports(const Scope& scope) {
    struct Use {
        const kernel::Export* entry;
        uint32_t declarations = 0;
        bool has_global = false;
    };
    boost::unordered_flat_map<std::string_view, Use, TextHash> by_name(exports_.size());
    for (const kernel::Export& entry : exports_) by_name.try_emplace(entry.name, Use{&entry});
    std::vector<std::pair<InterfaceSymbol*, Use*>> candidates;
    for (InterfaceSymbol& symbol : symbols_) {
        const auto found = by_name.find(symbol.name);
        if (found == by_name.end()) {
            symbol.exposure = Exposure::Private;
            continue;
        }
        ++found->second.declarations;
        found->second.has_global |= symbol.exposure == Exposure::Likely;
        candidates.emplace_back(&symbol, &found->second);
    }
    for (const auto& [symbol, use] : candidates) {
        const bool is_namesake = use->has_global && symbol->exposure != Exposure::Likely;
        symbol->exposure = is_namesake ? Exposure::Private : Exposure::Exported;
        symbol->is_gpl_only = use->entry->is_gpl_only;
    }
    for (const kernel::Export& entry : exports_) {
        if (by_name.at(entry.name).declarations++ != 0 || !scope.includes(entry.name)) continue;
        symbols_.push_back({.name = entry.name,
                            .kind = entry.is_function ? Kind::Function : Kind::Variable,
                            .exposure = Exposure::Exported,
                            .is_gpl_only = entry.is_gpl_only});
    }
}

bool Interface::lacks_named_types(const Scope& scope) {
    if (format() == "DWARF") return false;
    NameSet lacking;
    for (const Scope::Name& name : scope.names()) lacking.insert(name.text);
    for (const InterfaceSymbol& symbol : symbols_) lacking.erase(symbol.name);
    return !defined_among(lacking).empty();
}

NameSet Interface::defined_among(const NameSet& names) {
    NameSet defined;
    if (names.empty() || !file_.has_symbol_table()) return defined;
    const object::SymbolTable table(*file_.symbol_file());
    for (uint32_t index = 1; index < table.size(); ++index) {
        const object::Symbol symbol = table.at(index);
        if (!symbol.defined() || symbol.type == STT_FILE || symbol.name.starts_with("__pfx_")) continue;
        if (const auto found = names.find(source_name_of(symbol.name)); found != names.end())
            defined.insert(*found);
    }
    return defined;
}

}  // namespace symtype::diff
