#pragma once

// Finding types by the names that people type.

#include <string>

#include "types/type_graph.h"

namespace symtype {

inline constexpr KindSet kNamedTypes = {Kind::Integer, Kind::Float, Kind::Struct,
                                        Kind::Union,   Kind::Enum,  Kind::Typedef};
inline constexpr KindSet kDeclarations = {Kind::Function, Kind::Variable};

/// A type as in "sock", "struct sock", "const struct sock *" or "unsigned long".
struct TypeName {
    explicit TypeName(std::string_view text);

    /// False for what may be one of C's integers.
    [[nodiscard]] bool has_one_spelling() const;

    std::optional<Kind> tag;  ///< If the text says struct, union or enum.
    std::string name;
    unsigned stars = 0;
};

/// The same for all ways to write one integer type: gcc says "long unsigned int", and clang "unsigned long".
std::vector<std::string_view> integer_spelling(std::string_view name);

/// Every type of that name, mere declarations included. Stars are ignored.
std::vector<TypeId> find_types(const TypeGraph& graph, const TypeName& wanted);

/// The enums that have this enumerator.
std::vector<TypeId> find_enumerator(const TypeGraph& graph, std::string_view name);

/// Picks, from any number of names, the few that someone who typed another may have meant.
class NearNames {
public:
    explicit NearNames(std::string_view typed) : typed_(typed) {}

    void consider(std::string_view name);
    void consider_all(const TypeGraph& graph, KindSet kinds);
    /// The nearest first.
    [[nodiscard]] std::vector<std::string> best() const;

private:
    std::string typed_;
    std::vector<std::pair<size_t, std::string>> near_;
};

}  // namespace symtype
