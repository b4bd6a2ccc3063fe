#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "support/hash.h"
#include "types/query/fields.h"

namespace symtype {

/// What a format can say. A difference in something that either side cannot say is no change.
struct Vocabulary {
    /// _Atomic, references, vectors, dimensions and all scalars are themselves, not stand-ins of their size.
    bool source_kinds = true;
    /// Enumerators outside the signed 32-bit range are not left out.
    bool wide_enumerators = true;
    /// It may be the BTF of gcc 12, which reverses dimensions and leaves out wide enumerators.
    /// Nothing in BTF tells, so that is excused only against another format.
    bool may_be_gccs = false;

    /// By TypeSource::format().
    static Vocabulary of(std::string_view format) {
        return {format == "DWARF", format != "CTF", format == "BTF"};
    }
};

/// One of the two graphs of a comparison, and what has been worked out about its types. It may serve any
/// number of comparisons, on one thread.
class Side {
public:
    static constexpr uint8_t kConst = 1U << 0;
    static constexpr uint8_t kAtomic = 1U << 3;

    /// A type with its wrappings taken off.
    struct Peeled {
        TypeId bare = TypeId::Void;  ///< Behind qualifiers and type tags.
        TypeId core = TypeId::Void;  ///< Behind typedefs too.
        /// A bit for each qualifier, in the order of Kind. An array has those of its elements.
        uint8_t qualifiers = 0;
        uint8_t own_qualifiers = 0;  ///< Those that do not come from within a typedef.
        bool known = false;
    };

    using Ids = boost::container::small_vector<TypeId, 2>;

    /// The graph must outlive this. `place` names its file in errors.
    Side(const TypeGraph& graph, Vocabulary vocabulary, std::string place);

    [[nodiscard]] const TypeGraph& graph() const { return graph_; }
    [[nodiscard]] Vocabulary vocabulary() const { return vocabulary_; }
    [[nodiscard]] const std::string& place() const { return place_; }

    /// Throws if modifiers or arrays form a loop.
    const Peeled& peel(TypeId id) {
        const Peeled& peeled = peeled_[index_of(id)];
        if (!peeled.known) peel_chain(id);
        return peeled;
    }
    Type core_of(TypeId id) { return graph_.type(peel(id).core); }

    /// A hash that is equal, on either side, for types that look alike from a short distance. Typedefs and
    /// the contents of structs do not count. It serves to guess what corresponds to what.
    /// With `exact`, const, the names of typedefs and the sizes of anonymous structs do.
    uint64_t outline(TypeId id, bool exact = false);

    /// The members of a struct or union, with those of its anonymous structs and unions in their place.
    /// Throws if those nest past the UnfoldingLimit.
    std::vector<Field> fields_of(TypeId record);
    /// A base class goes by the name of its type.
    [[nodiscard]] std::string_view name_of(const Field& field) const {
        return field.name != NameId::None ? graph_.name(field.name) : graph_.name_of(field.unqualified);
    }

    /// The structs, unions, enums and typedefs of this name, mere declarations included.
    const Ids& types_named(std::string_view name);
    /// Those that are definitions of this kind.
    Ids definitions_of(Kind kind, std::string_view name);

private:
    void peel_chain(TypeId id);

    const TypeGraph& graph_;
    Vocabulary vocabulary_;
    std::string place_;
    std::vector<Peeled> peeled_;
    std::vector<std::pair<TypeId, Type>> chain_;
    FieldResolver resolver_;
    std::optional<boost::unordered_flat_map<std::string_view, Ids, TextHash>> by_name_;
    Ids no_ids_;
};

}  // namespace symtype
