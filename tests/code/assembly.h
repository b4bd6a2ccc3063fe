#pragma once

#include <array>
#include <fmt/format.h>
#include <map>
#include <random>
#include <sstream>

#include "harness/workspace.h"

namespace symtype::test {

struct Toolchain {
    const char* name;
    const char* compiler;
    const char* linker;  ///< A compiler, for programs that run.
    const char* runner;
    bool is_x86;
};

inline constexpr Toolchain kGccX86{"GccX86", "gcc", "gcc", "", true};
inline constexpr Toolchain kClangX86{"ClangX86", "clang-19", "gcc", "", true};
inline constexpr Toolchain kGccArm{"GccArm", "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -static",
                                   "qemu-aarch64", false};
inline constexpr Toolchain kClangArm{"ClangArm", "clang-19 --target=aarch64-linux-gnu",
                                     "aarch64-linux-gnu-gcc -static", "qemu-aarch64", false};

inline std::string data_path(std::string_view name) {
    return source_path("tests/code/data/" + std::string(name));
}

class Assembly : public Workspace {
public:
    static std::string with_header(const Toolchain& toolchain) {
        return fmt::format("{} -I{}", toolchain.compiler, source_path("include"));
    }
    /// Makes a.o, from a source that may use the SYM_ macros.
    void assemble(std::string_view source, const Toolchain& toolchain = kGccX86,
                  std::string_view flags = "") const {
        compile("a.S", fmt::format("#include <symtype/linkage.h>\n{}\n", source),
                fmt::format("{} {} -c -o a.o", with_header(toolchain), flags));
    }
    /// A function called f.
    static std::string function(std::string_view body, std::string_view name = "f") {
        return fmt::format("SYM_FUNC_START({0})\n{1}\nSYM_FUNC_END({0})\n", name, body);
    }
};

class AssemblyWith : public Assembly, public testing::WithParamInterface<Toolchain> {};

}  // namespace symtype::test
