#include "support/list_file.h"

#include "support/blob.h"

namespace symtype {

std::vector<ListEntry> read_list_file(const std::string& path) {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    constexpr std::string_view kSpace = " \t\f\v";
    const Blob file = Blob::open(path == "-" ? "/dev/stdin" : path);
    std::string_view text = as_text(file.bytes());
    if (text.find('\0') != std::string_view::npos) fail(path, "is not UTF-8 text");
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    std::vector<ListEntry> entries;
    for (size_t number = 1; !text.empty(); ++number) {
        std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(
            std::min(text.size(), line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
        line = line.substr(0, line.find('#'));
        line = line.substr(0, line.find_last_not_of(kSpace) + 1);
        if (!line.empty())
            entries.push_back({std::string(line.substr(line.find_first_not_of(kSpace))), number});
    }
    return entries;
}

}  // namespace symtype
