#pragma once

namespace symtype {

constexpr bool is_identifier_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || letter == '_' || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9');
}

}  // namespace symtype
