#include "types/type.h"

#include <array>

namespace symtype {

static_assert(sizeof(Type) == 32 && sizeof(Member) == 16);

std::string_view kind_name(Kind kind) {
    static constexpr auto kNames = std::to_array<std::string_view>({
        "void",           "integer",  "float",        "pointer",         "reference", "rvalue reference",
        "member pointer", "array",    "struct",       "union",           "enum",      "typedef",
        "const",          "volatile", "restrict",     "atomic",          "type tag",  "prototype",
        "function",       "variable", "data section", "declaration tag", "alias",     "unknown",
    });
    static_assert(kNames.size() == static_cast<size_t>(Kind::Unknown) + 1);
    return kNames[static_cast<size_t>(kind)];
}

}  // namespace symtype
