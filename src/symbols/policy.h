#pragma once

#include "dwarf/reader.h"
#include "symbols/declarations.h"

namespace symtype {

/// A file of the user's, and where its symbols and DWARF are: in itself, or in its separate debug file.
struct ObjectFiles {
    std::shared_ptr<const object::ElfFile> program;
    std::shared_ptr<const object::ElfFile> debug;

    [[nodiscard]] const object::ElfFile& with_symbols() const {
        return debug->find_section_of_type(SHT_SYMTAB) != nullptr ? *debug : *program;
    }
};

/// Decides which functions and variables of one file the output declares.
class SymbolPolicy {
public:
    SymbolPolicy() = default;
    SymbolPolicy(const SymbolPolicy&) = delete;
    SymbolPolicy& operator=(const SymbolPolicy&) = delete;
    virtual ~SymbolPolicy() = default;

    /// Tells the reader which definitions declare() will need. The policy outlives the options.
    virtual void configure(dwarf::Options& options) const = 0;
    /// Adds Function, Variable, DataSection and DeclTag nodes to the graph.
    virtual void declare(const dwarf::FileResult& file, Declarations& out) const = 0;
};

}  // namespace symtype
