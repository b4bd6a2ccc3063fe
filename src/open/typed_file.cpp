#include "open/typed_file.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "object/archive.h"
#include "open/btf_base.h"
#include "open/btf_source.h"
#include "open/ctf_source.h"
#include "open/loaded_source.h"
#include "support/hash.h"
#include "symbols/symbol_names.h"
#include "symbols/symbol_search.h"

namespace symtype {
namespace {

bool has_section_of_type(const std::shared_ptr<const object::ElfFile>& file, uint32_t type) {
    return file && file->find_section_of_type(type) != nullptr;
}

bool all_typed(std::span<const SymbolInfo> symbols) {
    return std::ranges::all_of(symbols, &SymbolInfo::typed);
}

/// pahole writes `void f(void)` for an assembly routine, whatever that takes and returns.
bool may_be_placeholder(const SymbolInfo& symbol) {
    if (!symbol.typed() || symbol.kind != Kind::Function || symbol.format != "BTF") return false;
    const Type prototype = symbol.graph->type(symbol.type);
    std::vector<Member> scratch;
    return prototype.kind == Kind::Prototype && prototype.target == TypeId::Void &&
           symbol.graph->members(symbol.type, scratch).empty();
}

}  // namespace

TypedFile::TypedFile(const std::string& path, OpenOptions options)
    : TypedFile(unpack_file(path), std::move(options)) {}

TypedFile::TypedFile(Blob image, OpenOptions options)
    : options_(std::move(options)), image_(std::move(image)) {
    if (object::ElfFile::recognises(image_)) files_.program = std::make_shared<const object::ElfFile>(image_);
    if (!options_.dwarf_only) open_compact();
    if (compact_ || dwarf() != nullptr) return;
    if (!files_.program && !options_.dwarf_only)
        fail(name(), "{}",
             image_.empty() ? "the file is empty"
                            : "not an ELF file, XCOFF, an archive, a kernel image, BTF or CTF");
    why_untyped_ =
        fmt::format("has no type information: no DWARF{}{}{}", options_.dwarf_only ? "" : ", BTF or CTF",
                    why_no_dwarf_.empty() ? "" : ", and ", why_no_dwarf_);
    if (!options_.may_be_untyped) fail(name(), "{}; was it compiled with -g?", why_untyped_);
}

void TypedFile::open_compact() {
    if (!holds_btf(image_)) {
        if (has_ctf(image_)) compact_ = open_ctf_source(image_, options_);
        return;
    }
    try {
        compact_ = open_btf_source(image_, options_);
    } catch (const MissingBase&) {
        if (dwarf() == nullptr) throw;
    }
}

TypeSource* TypedFile::dwarf() {
    if (dwarf_) return dwarf_->get();
    if (files_.program && dwarf::unit_bytes(*files_.program) != 0) {
        files_.debug = files_.program;
    } else if (files_.program) {
        auto [file, why_not] = object::DebugFileFinder(options_.debug_roots).find_separate(*files_.program);
        why_no_dwarf_ = std::move(why_not);
        if (file && dwarf::unit_bytes(*file) != 0) files_.debug = std::move(file);
    }
    const bool exists = files_.debug || object::is_archive(image_);
    return dwarf_.emplace(exists ? open_loaded_source(image_, files_, options_, "DWARF") : nullptr).get();
}

TypeSource* TypedFile::first_source(const std::function<bool(TypeSource&)>& has_answer) {
    if (compact_ && has_answer(*compact_)) return compact_.get();
    return dwarf() != nullptr && has_answer(*dwarf()) ? dwarf() : nullptr;
}

const object::ElfFile* TypedFile::symbol_file() {
    if (has_section_of_type(files_.program, SHT_SYMTAB)) return files_.program.get();
    if (dwarf() != nullptr && has_section_of_type(files_.debug, SHT_SYMTAB)) return files_.debug.get();
    return has_section_of_type(files_.program, SHT_DYNSYM) ? files_.program.get() : nullptr;
}

void TypedFile::assign_types(std::span<SymbolInfo> symbols) {
    if (symbols.empty()) return;
    add_descriptors(*symbol_file(), *files_.program, symbols);
    first_source([&](TypeSource& source) {
        source.assign_types(symbols);
        for (SymbolInfo& symbol : symbols) {
            if (!may_be_placeholder(symbol) || dwarf() == nullptr) continue;
            symbol.graph = nullptr;
            symbol.format = {};
        }
        return all_typed(symbols);
    });
}

void TypedFile::define(std::span<SymbolInfo> symbols) {
    add_descriptors(*symbol_file(), *files_.program, symbols);
    (dwarf() != nullptr ? dwarf() : compact_.get())->define(symbols);
    for (SymbolInfo& symbol : symbols) {
        if (may_be_placeholder(symbol)) symbol.graph = nullptr;
    }
}

std::vector<SymbolInfo> TypedFile::compact_declarations(std::string_view name) {
    return compact_ ? compact_->declarations(name) : std::vector<SymbolInfo>();
}

std::vector<SymbolInfo> TypedFile::all_symbols() {
    if (symbol_file() == nullptr) return primary().declarations(std::nullopt);
    std::vector<SymbolInfo> symbols = find_all_symbols(*symbol_file());
    assign_types(symbols);
    return symbols;
}

std::vector<SymbolInfo> TypedFile::list_symbols(std::optional<std::string_view> name) {
    if (symbol_file() == nullptr) return primary().declarations(name);
    std::vector<SymbolInfo> symbols =
        name ? find_symbols_named(object::SymbolFinder(*symbol_file()), *name, false)
             : find_defined_symbols(*symbol_file());
    add_descriptors(*symbol_file(), *files_.program, symbols);
    primary().assign_types(symbols);
    if (!compact_) return symbols;
    std::vector<SymbolInfo> declared = compact_->declarations(name);
    boost::unordered_flat_set<std::string_view, TextHash> names(symbols.size());
    for (const SymbolInfo& symbol : symbols) names.insert(without_version(symbol.name));
    std::erase_if(declared, [&](const SymbolInfo& symbol) { return names.contains(symbol.name); });
    std::ranges::move(declared, std::back_inserter(symbols));
    return symbols;
}

bool TypedFile::can_list_one_name() {
    return primary().format() == "BTF" && primary().first_own_type() == TypeId{1} &&
           (symbol_file() == nullptr || symbol_file()->find_section_of_type(SHT_SYMTAB) != nullptr);
}

bool TypedFile::is_settled(const SymbolInfo& symbol) { return symbol.typed() && !may_be_placeholder(symbol); }

std::vector<std::string> TypedFile::symbols_like(std::string_view name) {
    NearNames near(name);
    if (symbol_file() != nullptr) consider_symbol_names(*symbol_file(), near);
    if (compact_ || symbol_file() == nullptr) near.consider_all(*primary().graph(), kDeclarations);
    return near.best();
}

}  // namespace symtype
