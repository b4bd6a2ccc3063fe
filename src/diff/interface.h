#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "diff/scope.h"
#include "kernel/exports.h"
#include "open/typed_file.h"
#include "types/compare/side.h"

namespace symtype::diff {

using NameSet = boost::unordered_flat_set<std::string_view, TextHash>;

/// Whether other files can use a symbol. Raw BTF and CTF leave it to a guess, by its linkage.
enum class Exposure : uint8_t { Private, Unlikely, Likely, Exported };

struct InterfaceSymbol {
    static constexpr uint64_t kUnknownSize = UINT64_MAX;

    std::string_view name;
    std::string_view version;
    uint64_t size = kUnknownSize;  ///< The symbol table's, which comes with `is_thread_local`.
    TypeId type = TypeId::Void;    ///< Void if it is not known.
    Kind kind = Kind::Function;
    Exposure exposure = Exposure::Private;
    bool is_old_version = false;
    bool is_thread_local = false;
    bool is_gpl_only = false;

    [[nodiscard]] bool typed() const { return type != TypeId::Void; }
};

/// One side of a diff: a file's symbols, and the one graph that has all their types.
class Interface {
public:
    Interface(Blob image, OpenOptions options);

    /// Reads what the scope needs, once. Without `with_private`, private symbols may be left out.
    void load(const Scope& scope, bool with_private);

    [[nodiscard]] TypedFile& file() { return file_; }
    /// Or a module.
    [[nodiscard]] bool is_kernel() const { return is_kernel_; }
    /// Whether the file says for certain what it exports, and in which versions.
    [[nodiscard]] bool knows_exports() const { return knows_exports_; }
    [[nodiscard]] bool knows_versions() const { return knows_versions_; }
    /// Whether defined_among() knows private symbols too.
    [[nodiscard]] bool has_full_symbol_table();

    [[nodiscard]] std::span<const InterfaceSymbol> symbols() const { return symbols_; }
    [[nodiscard]] std::string_view format() const { return source_->format(); }
    /// Types before this one belong to a base.
    [[nodiscard]] TypeId first_own_type() const { return source_->first_own_type(); }
    [[nodiscard]] Side& side() { return *side_; }

    /// Those of the names that the symbol table has, typed or not, or has a compiler's clone of.
    NameSet defined_among(const NameSet& names);

private:
    void load_from_symbol_table(const Scope& scope, bool with_private);
    void load_from_declarations(const Scope& scope);
    void add_declarations(const Scope& scope, const NameSet& taken);
    void apply_exports(const Scope& scope);
    /// Whether the symbol table has a function or variable that is asked for, and that has no type yet.
    bool lacks_named_types(const Scope& scope);

    TypedFile file_;
    bool is_kernel_ = false;
    bool knows_exports_ = false;
    bool knows_versions_ = false;
    TypeSource* source_ = nullptr;
    std::shared_ptr<const TypeGraph> graph_;
    std::optional<Side> side_;
    std::vector<InterfaceSymbol> symbols_;
    // These two own the names that the graph does not.
    std::vector<SymbolInfo> from_table_;
    std::vector<kernel::Export> exports_;
};

}  // namespace symtype::diff
