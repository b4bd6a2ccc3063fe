#pragma once

#include "harness/workspace.h"

namespace symtype::test {

/// Programs and archives that were made on AIX, from Debian's golang-1.19-src.
inline std::string aix_sample(std::string_view name) {
    return fmt::format("/usr/share/go-1.19/src/internal/xcoff/testdata/{}", name);
}

inline std::string aix_program(int bits) {
    return aix_sample(fmt::format("gcc-ppc{}-aix-dwarf2-exec", bits));
}

inline std::string aix_clang(int bits) {
    return fmt::format("clang-19 --target=powerpc{}-ibm-aix -fintegrated-as -g -c", bits == 64 ? "64" : "");
}

}  // namespace symtype::test
