#pragma once

#include <memory>
#include <optional>
#include <string>

#include "types/type_graph.h"

namespace symtype {

struct Definition;

/// A function or variable: what the symbol table says of it, and its type where some format gives one.
struct SymbolInfo {
    /// What only a symbol table knows.
    struct Placement {
        uint32_t index = 0;
        uint64_t address = 0;  ///< As stated: in an object file, an offset into the section.
        uint64_t section_offset = 0;
        std::string_view binding;
        /// Whether another symbol of this name stands elsewhere, so that a name alone does not identify it.
        bool has_namesake = false;
        bool is_thread_local = false;
        bool is_indirect = false;  ///< An IFUNC: the address is that of its resolver.
        bool is_hidden = false;    ///< By its visibility: no other linked file can refer to it.
        /// Of a function whose `address` is that of a descriptor; see object/descriptors.h.
        std::optional<uint64_t> entry;
        std::optional<uint64_t> toc;  ///< Also of one that has lost its descriptor.
    };

    std::string name;
    Kind kind = Kind::Variable;  ///< Function or Variable.
    std::optional<Placement> placement;
    std::optional<uint64_t> size;
    std::string section;
    std::string source_file;

    /// Null while the type is unknown. Symbols of one file may have their types in different graphs.
    std::shared_ptr<const TypeGraph> graph;
    TypeId type = TypeId::Void;  ///< For a function, its prototype.
    uint32_t scope = 0;          ///< See TypeSource::scope_of().
    std::string_view format;     ///< Which format gave the type.
    /// Only from TypedFile::define(), and only with DWARF. Null for an IFUNC.
    std::shared_ptr<const Definition> definition;

    [[nodiscard]] bool typed() const { return graph != nullptr; }
};

inline std::string_view without_version(std::string_view symbol) {
    return symbol.substr(0, symbol.find('@'));
}

/// A symbol's name without its version, and without the suffix of a clone or of a function's static.
inline std::string_view source_name_of(std::string_view symbol) {
    // find_first_of would make a call for each letter.
    return without_version(symbol.substr(0, symbol.find('.', 1)));
}

}  // namespace symtype
