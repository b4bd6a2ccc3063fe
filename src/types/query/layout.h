#pragma once

#include <string>

#include "types/query/fields.h"

namespace symtype {

/// A member of a struct or union, or a stretch that no member covers. Offsets count from the outermost type.
struct LayoutRow {
    enum class Role : uint8_t { Member, Hole, Padding };

    Role role = Role::Member;
    Field field;  ///< A hole or padding has only an offset and a size.
    /// As in C, "a.b[2].c". For a hole, padding or a nameless member, that of what encloses it.
    std::string path;
    unsigned depth = 0;
    bool expanded = false;  ///< Its own rows follow.
};

struct Layout {
    uint64_t size = 0;
    std::vector<LayoutRow> rows;
    // These count a nameless struct's members as the type's own, but leave out all inside of other members.
    uint64_t members = 0;
    uint64_t holes = 0;
    uint64_t hole_bits = 0;
    uint64_t padding_bits = 0;
};

/// Nameless members are always expanded, and with `nested` all structs and unions. `place` is for errors.
Layout layout_of(const TypeGraph& graph, TypeId record, bool nested, std::string_view place);

/// The innermost members, holes and padding that overlap one byte: several for unions and bit-fields.
/// A flexible array reaches past the end of its struct. Empty if the offset is outside the type.
std::vector<LayoutRow> members_at(const TypeGraph& graph, TypeId type, uint64_t offset,
                                  std::string_view place);

/// Adds a member's name to a path.
std::string extend_path(std::string_view path, std::string_view name);

}  // namespace symtype
