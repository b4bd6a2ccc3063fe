#pragma once

#include <array>
#include <string_view>

namespace symtype {

/// Those of GNU C17. C23's are left out, since older code declares them itself.
inline constexpr auto kCKeywords =
    std::to_array<std::string_view>({"asm",          "auto",     "break",    "case",      "char",
                                     "const",        "continue", "default",  "do",        "double",
                                     "else",         "enum",     "extern",   "float",     "for",
                                     "goto",         "if",       "inline",   "int",       "long",
                                     "register",     "restrict", "return",   "short",     "signed",
                                     "sizeof",       "static",   "struct",   "switch",    "typedef",
                                     "typeof",       "union",    "unsigned", "void",      "volatile",
                                     "while",        "_Atomic",  "_Bool",    "_Complex",  "__int128",
                                     "_Alignas",     "_Alignof", "_Generic", "_Noreturn", "_Static_assert",
                                     "_Thread_local"});

constexpr bool is_identifier_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || letter == '_' || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9');
}

}  // namespace symtype
