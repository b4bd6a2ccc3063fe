#pragma once

#include "types/print/c_names.h"
#include "types/print/c_record_plan.h"
#include "types/print/declarator.h"

namespace symtype {

/// Writes single definitions that a compiler takes, under names that do not clash. The order is the caller's.
class CDefinitionWriter final : private DeclaratorWriter {
public:
    CDefinitionWriter(const TypeGraph& graph, TextOutput& out, std::string_view place);

    /// "struct name;"
    void write_forward(TypeId id);
    /// Of a struct, union, enum or typedef.
    void write_definition(TypeId id);
    /// Of a function or variable, without "extern" and the semicolon.
    void write_symbol(TypeId id);
    /// Takes a name for a type, function or variable now, ahead of any namesake.
    void reserve_name(TypeId id) { name_for(id, graph().type(id)); }

    /// Makes a mere declaration of a tag stand for this definition of it.
    void share_name(TypeId declaration, TypeId definition) {
        reserve_name(definition);
        name_slots_[index_of(declaration)] = name_slots_[index_of(definition)];
    }

    /// Whether a nameless enum was written as part of something.
    [[nodiscard]] bool has_written(TypeId id) const { return written_[index_of(id)]; }

private:
    void write_specifier(TypeId id, const Type& type, unsigned depth) override;
    void write_name(std::string_view name) override;

    std::string_view name_for(TypeId id, const Type& type);
    void write_scalar(TypeId id, const Type& type);
    void write_record_body(TypeId id, unsigned depth);
    void write_enum_body(TypeId id, const Type& type);
    void write_padding(uint64_t from, uint64_t bits);
    void new_line();

    RecordPlanner planner_;
    CNameSpace tags_;
    CNameSpace ordinary_;
    std::vector<std::string_view> names_;
    std::vector<uint32_t> name_slots_;  ///< By id, an index into `names_`; zero if it has no name yet.
    std::vector<bool> written_;
    unsigned indent_ = 0;
    unsigned made_up_members_ = 0;
};

}  // namespace symtype
