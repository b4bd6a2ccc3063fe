#include "support/printable.h"

#include <bit>
#include <fmt/format.h>

namespace symtype {

std::string printable(std::string_view text) {
    bool plain = true;
    for (const char letter : text) plain &= letter >= ' ' && letter <= '~';
    if (plain) return std::string(text);
    std::string result;
    for (size_t i = 0; i < text.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[i]);
        const bool starts_c1 = byte == 0xc2 && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
        if (byte < 0x20 || byte == 0x7f) {
            result += fmt::format("\\x{:02x}", byte);
        } else if (starts_c1) {
            result += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
        } else {
            result += text[i];
        }
    }
    return result;
}

size_t utf8_length(std::string_view text) {
    const auto first = static_cast<uint8_t>(text[0]);
    if (first < 0x80) return 1;
    const auto length = static_cast<size_t>(std::countl_one(first));
    if (length < 2 || length > 4 || length > text.size()) return 0;
    uint32_t code = first & (0x7fU >> length);
    for (const char next : text.substr(1, length - 1)) {
        if ((next & 0xc0) != 0x80) return 0;
        code = code << 6 | (next & 0x3f);
    }
    const uint32_t least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
    return code < least || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
}

}  // namespace symtype
