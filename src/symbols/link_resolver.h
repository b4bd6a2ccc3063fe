#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "object/symbol_table.h"
#include "support/hash.h"
#include "types/type.h"

namespace symtype {

/// A function or data symbol of one of a link's inputs.
struct InputSymbol {
    object::Symbol symbol;         ///< Without a section if the input only lists its name and type.
    std::string_view source_name;  ///< Differs for a clone.
    TypeId type = TypeId::Void;    ///< Void if it is not known.
    uint32_t unit = 0;
    bool is_linked = false;  ///< Its input is no object file, so its address is final.
};

/// Tells which input's definition a linker chose for a name. The symbols must outlive it.
class LinkResolver {
public:
    using Namesakes = boost::container::small_vector<const InputSymbol*, 1>;

    /// In the order of the link line.
    explicit LinkResolver(std::span<const InputSymbol> symbols);

    /// The symbols of each name, versions aside, in order of first appearance.
    [[nodiscard]] std::span<const Namesakes> names() const { return names_; }

    [[nodiscard]] bool has(std::string_view name) const { return index_.contains(name); }

    /// The definition that a symbol of the linked file came from, or null.
    [[nodiscard]] const InputSymbol* find(const object::Symbol& linked, std::string_view version,
                                          bool is_old_version) const;
    /// The one that a linker takes: the first strong one, else the largest common, else the first weak one.
    [[nodiscard]] static const InputSymbol* prevailing(const Namesakes& namesakes);

private:
    boost::unordered_flat_map<std::string_view, size_t, TextHash> index_;
    std::vector<Namesakes> names_;
};

}  // namespace symtype
