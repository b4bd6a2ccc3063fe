#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "object/descriptors.h"
#include "support/hash.h"
#include "support/work_limit.h"
#include "symbols/policy.h"

namespace symtype {

/// A function or data symbol, and the definition that gives it its type.
struct TypedSymbol {
    object::Symbol symbol;  ///< A size that was only a bound has become that of its type.
    /// The symbol's name without its version, and without the suffix of a clone or of a function's static.
    std::string_view name;
    const Definition* definition = nullptr;  ///< Null if its type is not known, as for an assembly routine.
};

/// For the search among the symbols and definitions of one name, of which the file has `count` in all.
inline WorkLimit limit_on_namesakes(std::string file, size_t count) {
    return {std::move(file), "so many of its symbols have one name, and no address to tell them apart,",
            count};
}

/// Pairs a file's symbols with its definitions. The files must outlive the binder.
///
/// An address decides where it can, so a static, a weak default or a namesake never lends its type to another
/// symbol, and an alias gets that of its target. A name decides only for a definition that has no address.
class SymbolBinder {
public:
    /// With `keeps`, it knows only the symbols of which that holds.
    explicit SymbolBinder(const ObjectFiles& files,
                          const std::function<bool(const object::Symbol&)>& keeps = {});

    /// Whether bind() could use such a definition. Thread-safe.
    [[nodiscard]] bool wants(const dwarf::Candidate& candidate) const;

    /// Where DWARF would place the symbol's definition. Nothing if its address does not tell.
    [[nodiscard]] std::optional<uint64_t> definition_address(const object::Symbol& symbol) const;

    /// Every defined function and data symbol, in the symbol table's order.
    [[nodiscard]] std::vector<TypedSymbol> bind(const dwarf::FileResult& file, const TypeGraph& graph) const;

private:
    struct Entry {
        object::Symbol symbol;
        std::string_view source_file;  ///< For a local symbol, that of the STT_FILE symbol before it.
    };

    std::string file_name_;
    object::Descriptors descriptors_;
    std::vector<Entry> entries_;
    boost::unordered_flat_set<uint64_t> addresses_;
    boost::unordered_flat_set<std::string_view, TextHash> stems_;
};

}  // namespace symtype
