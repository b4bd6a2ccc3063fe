#pragma once

#include "types/type_graph.h"

namespace symtype {

/// A member of a struct or union, with its place worked out whichever way the format states bit-fields.
struct Field {
    NameId name = NameId::None;
    TypeId type = TypeId::Void;
    TypeId unqualified = TypeId::Void;
    uint64_t bit_offset = 0;
    /// The bits that it takes; zero if its type has no size.
    uint64_t bit_size = 0;
    bool is_bit_field = false;
    bool is_base_class = false;
    bool is_record = false;

    [[nodiscard]] uint64_t bit_end() const { return bit_offset + bit_size; }
    /// Whether C names its members as if they were those of the enclosing type.
    [[nodiscard]] bool is_transparent() const { return is_record && name == NameId::None; }
};

/// Works out fields. It remembers each type that it meets, since most members have one of a few.
class FieldResolver {
public:
    explicit FieldResolver(const TypeGraph& graph) : graph_(graph) {}

    /// In order of offset.
    std::vector<Field> fields_of(TypeId record);

private:
    struct Shape {
        TypeId type = TypeId::Void;
        TypeId unqualified = TypeId::Void;
        uint64_t bit_size = 0;
        IntegerBits bits;
        bool is_record = false;
    };

    const Shape& shape_of(TypeId id);

    const TypeGraph& graph_;
    std::vector<Shape> recent_{4096};
    std::vector<Member> scratch_;
};

/// A size in bits, capped so that sums of a few hundred cannot overflow.
constexpr uint64_t bits_in(uint64_t bytes) { return std::min(bytes, Member::kMaxBitOffset) * 8; }

}  // namespace symtype
