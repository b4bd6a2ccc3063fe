#pragma once

#include <deque>
#include <map>

#include "types/type_graph.h"

namespace symtype {

/// A graph that grows by hand, and only ever holds what C can have. A type refers only to earlier ones, and
/// holds by value only complete ones, so every cycle passes through a pointer to a tag.
///
/// A call that throws changes no type. Ids that are passed in must be of this graph. Names never move.
class TypeBuilder final : public TypeGraph {
public:
    /// What errors call it.
    static constexpr std::string_view kPlace = "built types";

    /// A field, parameter or enumerator.
    struct Part {
        std::string_view name;
        TypeId type = TypeId::Void;
        uint64_t value = 0;  ///< A field's offset in bits, or an enumerator's value.
        uint32_t bit_width = 0;
    };

    explicit TypeBuilder(Target target);

    [[nodiscard]] uint32_t size() const override { return graph_.size(); }
    [[nodiscard]] Type type(TypeId id) const override { return graph_.type(id); }
    [[nodiscard]] Members members(TypeId id, std::vector<Member>& /*scratch*/) const override {
        return graph_.members(id);
    }
    [[nodiscard]] std::string_view name(NameId id) const override { return names_[index_of(id)]; }
    [[nodiscard]] Target target() const override { return graph_.built_for; }
    [[nodiscard]] const OwnedGraph& graph() const { return graph_; }

    /// `node` is an Integer or Float, as yet without a name.
    TypeId scalar(std::string_view text, Type node);
    TypeId derive(Kind kind, TypeId target);
    TypeId array(TypeId element, uint64_t count);
    TypeId type_def(std::string_view text, TypeId target);
    TypeId prototype(TypeId result, std::span<const Part> parameters, bool variadic);
    TypeId enumeration(std::string_view text, uint64_t size, bool is_signed,
                       std::span<const Part> enumerators);
    TypeId declare(Kind kind, std::string_view text);
    TypeId record(Kind kind, std::string_view text, uint64_t size, std::span<const Part> fields);
    void add_symbol(std::string_view text, TypeId declared);

private:
    /// C keeps tags apart from all other names.
    using Scope = std::map<NameId, TypeId>;

    NameId intern(std::string_view text);
    /// Gives back an equal type that has the name already, and throws if another has.
    TypeId add_named(std::string_view text, Type node);
    /// Void if the tag is free. Throws if it is of another kind, or if `defines` and it is defined.
    TypeId find_tag(Kind kind, NameId tag, bool defines) const;
    /// Throws unless the type has one.
    uint64_t size_for(TypeId id, std::string_view role) const;
    /// Throws if two have one name.
    std::vector<Member> members_of(std::span<const Part> parts, std::string_view owner);
    /// Returns where the field ends, in bits.
    uint64_t check_field(const Part& field, std::string_view owner, uint64_t owner_size) const;
    [[nodiscard]] Kind core_kind(TypeId id) const { return type(unqualified(id)).kind; }

    OwnedGraph graph_;
    std::deque<std::string> names_{1};
    Scope tags_;
    Scope identifiers_;
};

}  // namespace symtype
