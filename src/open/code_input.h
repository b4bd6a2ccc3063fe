#pragma once

#include "code/image.h"

namespace symtype {

/// A file of code, or an archive of them.
struct CodeInput {
    Blob file;
    bool is_archive = false;
    std::vector<Blob> members;  ///< The file itself, if it is no archive.
};

CodeInput open_code(const std::string& path);

/// A member's code, with the symbols and lines of its separate debug file if it has one.
/// Nothing for a member of an archive that is no object, such as a list of dependencies.
std::optional<code::Image> open_image(const CodeInput& input, size_t member,
                                      const std::vector<std::string>& debug_roots);

}  // namespace symtype
