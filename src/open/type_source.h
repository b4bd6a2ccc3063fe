#pragma once

#include <span>

#include "support/text_output.h"
#include "types/symbol_info.h"

namespace symtype {

/// One format's account of a file's types and symbols. TypedFile asks a file's sources in turn.
/// To add a format, implement this and open it in TypedFile::open_compact.
class TypeSource {
public:
    TypeSource() = default;
    TypeSource(const TypeSource&) = delete;
    TypeSource& operator=(const TypeSource&) = delete;
    virtual ~TypeSource() = default;

    /// "BTF", "DWARF" and so on.
    [[nodiscard]] virtual std::string_view format() const = 0;
    /// All the types, with Function and Variable nodes for what is declared. May be built on the first call.
    virtual std::shared_ptr<const TypeGraph> graph() = 0;
    /// False if graph() would have no type of this very name. It spares building that.
    virtual bool may_have_type(std::string_view /*name*/) { return true; }
    /// Types before this one belong to a base.
    [[nodiscard]] virtual TypeId first_own_type() const { return TypeId{1}; }
    /// Where a node's forwards are to be resolved: for CTF, its dict. Thread-safe.
    [[nodiscard]] virtual uint32_t scope_of(TypeId /*id*/) const { return 0; }

    /// Gives types to those of the symbol table's symbols that have none yet, where it can be sure.
    /// By default a symbol gets the type of the one Function or Variable node that can be meant.
    virtual void assign_types(std::span<SymbolInfo> symbols);
    /// The same, however long it takes: all get one graph, in which forwards are bound, and their definitions
    /// if the format has any.
    virtual void define(std::span<SymbolInfo> symbols) { assign_types(symbols); }
    /// What the format itself declares under this name or, without one, all that the file itself declares.
    /// It serves files that have no symbol table. By default, the graph's Function and Variable nodes.
    virtual std::vector<SymbolInfo> declarations(std::optional<std::string_view> name);

    /// Lists these types a line or more each, in the format's own terms if it has any.
    virtual void dump_raw(std::span<const TypeId> types, TextOutput& out);
};

}  // namespace symtype
