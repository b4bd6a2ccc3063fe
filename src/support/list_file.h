#pragma once

#include <string>
#include <vector>

namespace symtype {

struct ListEntry {
    std::string text;
    size_t line = 0;  ///< From 1.
};

/// The lines of a text file that people edit, without '#' comments, blank lines and surrounding space.
/// Any system's line ends and a byte order mark are accepted. Throws if it is not text.
std::vector<ListEntry> read_list_file(const std::string& path);

}  // namespace symtype
