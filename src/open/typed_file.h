#pragma once

#include "open/type_source.h"
#include "symbols/policy.h"

namespace symtype {

struct OpenOptions {
    /// For split BTF, the outermost first. Without any, the base is sought where it is evident.
    std::vector<std::string> bases;
    std::vector<std::string> debug_roots;
    /// Leave a module on its distilled base, if it has one and no base is named.
    bool keep_distilled = false;
    /// Pass over the compact format.
    bool dwarf_only = false;
    /// Read all the DWARF even for a few symbols, so that they share one graph in which forwards are bound.
    bool whole_graph = false;
    /// Copy a CTF archive into a graph in which each child's symbols lead to that child's definitions.
    bool binds_forwards = false;
    /// The graph of DWARF needs nothing else, not even functions and variables.
    std::optional<dwarf::LayoutQuery> layouts;
    /// Open an ELF file even if it has no types. Then see TypedFile::why_untyped().
    bool may_be_untyped = false;
    unsigned jobs = 1;
};

/// Any file that has types, recognised by its content: ELF, an archive, raw BTF or a kernel's boot image,
/// compressed or not. The compact format answers first. DWARF, the file's own or that of its separate debug
/// file, is read only when that has no answer.
class TypedFile {
public:
    /// Throws if the file has no types, or if it is split and its base is missing or does not fit.
    TypedFile(const std::string& path, OpenOptions options);
    /// The same for a file that is unpacked already.
    TypedFile(Blob image, OpenOptions options);

    /// Empty if it has types. Otherwise nothing may be asked of it but its name, image and ELF file.
    [[nodiscard]] const std::string& why_untyped() const { return why_untyped_; }
    [[nodiscard]] const std::string& name() const { return image_.origin().file; }
    /// Unpacked.
    [[nodiscard]] const Blob& image() const { return image_; }
    /// Null if it is not an ELF file.
    [[nodiscard]] const object::ElfFile* elf() const { return files_.program.get(); }

    /// The cheapest source.
    TypeSource& primary() { return compact_ ? *compact_ : *dwarf(); }
    /// The first source of which `has_answer` holds, or null.
    TypeSource* first_source(const std::function<bool(TypeSource&)>& has_answer);

    /// What the compact format declares under this name, if there is one.
    std::vector<SymbolInfo> compact_declarations(std::string_view name);
    std::vector<SymbolInfo> all_symbols();
    /// All that symbol_file() defines, typed by primary() alone, and then what only that declares.
    /// With a name, which has no version, only that part of the list; see can_list_one_name().
    std::vector<SymbolInfo> list_symbols(std::optional<std::string_view> name);
    /// Whether that is much quicker than the whole list, and gives the same.
    bool can_list_one_name();
    /// Types some symbols of symbol_file() by the first source that can.
    void assign_types(std::span<SymbolInfo> symbols);
    /// Whether assign_types() would leave a symbol from list_symbols() as it is.
    static bool is_settled(const SymbolInfo& symbol);
    /// Types some symbols of symbol_file() from the fullest source, as TypeSource::define() does.
    void define(std::span<SymbolInfo> symbols);
    /// The names of functions and variables that are most like this one.
    std::vector<std::string> symbols_like(std::string_view name);
    /// Without one, a name that the types do not declare may still exist.
    bool has_symbol_table() { return symbol_file() != nullptr; }
    /// The file with the fullest symbol table; null if there is none.
    const object::ElfFile* symbol_file();

private:
    void open_compact();
    /// Null if there is none.
    TypeSource* dwarf();

    OpenOptions options_;
    Blob image_;
    ObjectFiles files_;
    std::unique_ptr<TypeSource> compact_;
    std::optional<std::unique_ptr<TypeSource>> dwarf_;  ///< Set once it was sought.
    std::string why_no_dwarf_;
    std::string why_untyped_;
};

}  // namespace symtype
