#include "support/json_writer.h"

#include <algorithm>

#include "support/printable.h"

namespace symtype {

void JsonWriter::value(std::string_view text) {
    const auto is_plain = [](char letter) {
        return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    };
    start_value();
    out_ << '"';
    for (;;) {
        const auto plain = static_cast<size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
        out_ << text.substr(0, plain);
        text.remove_prefix(plain);
        if (text.empty()) break;
        const size_t length = utf8_length(text);
        if (length == 0) {
            out_ << "\\ufffd";
        } else if (text[0] == '"' || text[0] == '\\') {
            out_ << '\\' << text[0];
        } else if (length == 1 || text[0] == '\xc2') {  // all control characters are among these
            out_.print("\\u{:04x}", static_cast<uint8_t>(text[length - 1]));
        } else {
            out_ << text.substr(0, length);
        }
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    out_ << '"';
}

}  // namespace symtype
