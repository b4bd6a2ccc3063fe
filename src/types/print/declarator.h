#pragma once

#include "support/text_output.h"
#include "types/query/limits.h"
#include "types/type_graph.h"

namespace symtype {

/// Writes C declarations: the pointers, arrays, parameters and qualifiers around a name.
/// A subclass spells the names, and the type that a declaration starts with.
class DeclaratorWriter {
public:
    /// With `compilable`, what C lacks is replaced by what it has. `place` is for errors.
    DeclaratorWriter(const TypeGraph& graph, TextOutput& out, bool compilable, std::string_view place)
        : graph_(graph), out_(out), limit_(place), compilable_(compilable) {}
    DeclaratorWriter(const DeclaratorWriter&) = delete;
    DeclaratorWriter& operator=(const DeclaratorWriter&) = delete;
    virtual ~DeclaratorWriter() = default;

protected:
    /// Without a semicolon. The name may be empty. `depth` counts the declarations that enclose this one.
    void write_declaration(TypeId id, std::string_view name, unsigned depth);

    /// Writes a type that is not derived from another: "int", "struct sock", "size_t".
    virtual void write_specifier(TypeId id, const Type& type, unsigned depth) = 0;
    /// Writes the name of what is declared.
    virtual void write_name(std::string_view name) = 0;

    [[nodiscard]] const TypeGraph& graph() const { return graph_; }
    [[nodiscard]] TextOutput& out() const { return out_; }
    UnfoldingLimit& limit() { return limit_; }

private:
    /// A pointer, array, prototype or type tag on the way from the name to the specifier.
    struct Step {
        TypeId id;
        Type type;
        uint8_t qualifiers = 0;
        bool parenthesised = false;
    };

    void write_qualifiers(uint8_t qualifiers, bool& needs_space);
    void write_prefix(const Step& step, bool& needs_space);
    void write_suffix(const Step& step, unsigned depth);
    void write_tag(const Type& tag);

    const TypeGraph& graph_;
    TextOutput& out_;
    UnfoldingLimit limit_;
    bool compilable_;
};

}  // namespace symtype
