#pragma once

#include <map>
#include <vector>

#include "harness/workspace.h"

namespace symtype::test {

/// What libctf says of one symbol or entry. tools/ctf/libctf_probe.c explains the spelling.
struct Answer {
    std::string detail;  ///< A symbol's ELF size, or an entry's section.
    std::string dict;    ///< "parent", or the base name of a child's unit.
    std::string size;
    std::string type;
    std::string tags;
};

class CtfWorkspace : public Workspace {
public:
    /// Compiles a.c, b.c and so on from the sources, and returns the objects' names.
    std::string objects(const std::vector<std::string>& sources,
                        std::string_view compiler = "gcc -gctf") const;
    /// The same, then links them into lib.so with `linker`, and gives it our CTF.
    void library(const std::vector<std::string>& sources, std::string_view compiler = "gcc -gctf",
                 std::string_view linker = "ld", std::string_view options = "") const;

    /// By name, in the order of the symbol table or of the dicts.
    [[nodiscard]] std::multimap<std::string, Answer> ask(std::string_view mode, std::string_view file) const;
    /// By name; the types of namesakes are joined by " | ", in sorted order.
    [[nodiscard]] std::map<std::string, std::string> symbol_types(std::string_view file = "lib.so") const;
    /// "DICT: TYPE" for each type, sorted.
    [[nodiscard]] std::vector<std::string> placed_types(std::string_view file = "lib.so") const;
};

}  // namespace symtype::test
