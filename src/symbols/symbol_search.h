#pragma once

// Functions and variables of an ELF file's symbol table, as yet without types.

#include <map>

#include "object/symbol_finder.h"
#include "types/query/type_names.h"
#include "types/symbol_info.h"

namespace symtype {

/// In any version, unless the name states one. With `derived`, instead those that a compiler named after it:
/// "name.isra.0", "name.1".
std::vector<SymbolInfo> find_symbols_named(const object::SymbolFinder& finder, std::string_view name,
                                           bool derived);
/// Those that cover the address or, if they have no size, stand at it. A function covers its code and its
/// descriptor. `file` is `program` or its debug file.
std::vector<SymbolInfo> find_symbols_at(const object::SymbolFinder& finder, const object::ElfFile& program,
                                        uint64_t address);
/// Without mere labels.
std::vector<SymbolInfo> find_all_symbols(const object::ElfFile& file);
/// With labels, but for the assembler's own. Those of .dynsym have their versions, as below.
std::vector<SymbolInfo> find_defined_symbols(const object::ElfFile& file);
/// What .dynsym offers to other files. A version follows the name, as in NAME@OLD and NAME@@DEFAULT.
std::vector<SymbolInfo> find_dynamic_exports(const object::ElfFile& file);
/// Gives those of the file's symbols that name a descriptor their entry point and TOC.
void add_descriptors(const object::ElfFile& file, const object::ElfFile& program,
                     std::span<SymbolInfo> symbols);
void consider_symbol_names(const object::ElfFile& file, NearNames& near);

/// Only .dynsym has the versions that a version script gave: the symbols' names lack them.
class ExportedVersions {
public:
    ExportedVersions() = default;
    explicit ExportedVersions(const object::ElfFile& program);

    /// Whether what is at this address is exported as NAME@VERSION.
    [[nodiscard]] bool has(uint64_t address, std::string_view wanted) const;

private:
    std::multimap<uint64_t, std::string> names_;
};

}  // namespace symtype
