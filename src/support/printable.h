#pragma once

#include <string>
#include <string_view>

namespace symtype {

/// Text from an input file, made safe for a terminal: control characters are spelled as escapes.
std::string printable(std::string_view text);

/// How many bytes the first character of a text that is not empty has; zero if they are not valid UTF-8.
size_t utf8_length(std::string_view text);

}  // namespace symtype
