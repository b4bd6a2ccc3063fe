#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace symtype::objtool {

/// What a symbol means to the kernel, by its name.
enum Role : uint16_t {
    IndirectThunk = 1 << 0,  ///< A direct branch to it stands for an indirect one.
    ReturnThunk = 1 << 1,    ///< A jump to it is a return.
    Embedded = 1 << 2,       ///< It starts inside another instruction.
    StaticCall = 1 << 3,
    Fentry = 1 << 4,
    Coverage = 1 << 5,  ///< Compilers call it even from code that must not be instrumented.
    Noreturn = 1 << 6,
    UserAccessSafe = 1 << 7,
    NoinstrSafe = 1 << 8,
    SanitizerTrap = 1 << 9,  ///< Compilers call it where they know that control never gets.
    Preamble = 1 << 10,      ///< The bytes before a function, which run into it.
    LegacyModuleEntry = 1 << 11,
};

struct NamesWithRole {
    uint16_t role;
    std::string_view patterns;  ///< Names or shell patterns, separated by white space.
};

class RoleTable {
public:
    /// The patterns must outlive the table.
    void add(const NamesWithRole& names);
    /// A sum of roles.
    [[nodiscard]] uint16_t roles_of(std::string_view name) const;

private:
    struct Pattern {
        std::string_view start;
        std::string whole;
        uint16_t role;
    };

    boost::unordered_flat_map<std::string_view, uint16_t> names_;
    std::vector<Pattern> patterns_;
};

}  // namespace symtype::objtool
