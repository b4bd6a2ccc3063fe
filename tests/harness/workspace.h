#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <string>
#include <string_view>

namespace symtype::test {

/// How a command ended.
struct Outcome {
    std::string command;
    int status = 0;  ///< 128 plus the signal, if one ended it.
    std::string out;
    std::string err;
};

/// Whether it exited with `status`, and its standard error holds all the `parts`.
testing::AssertionResult failed_with(const Outcome& outcome, int status,
                                     std::initializer_list<std::string_view> parts);

/// A file of the source tree, such as "tools/btf-same".
std::string source_path(std::string_view relative);
/// A program that this build made, such as "symtype".
std::string program_path(std::string_view name);

/// A test with a temporary folder in which it runs commands.
///
///     using Encode = Workspace;
///     TEST_F(Encode, WritesAFile) {
///         compile("a.c", "int answer;", "clang-19 --target=s390x-linux-gnu -g -c -o a.o");
///         sh("symtype encode a.o -o a.btf");
///         EXPECT_TRUE(failed_with(run("symtype encode a.c -o a.btf"), 2, {"a.c"}));
///     }
///
/// With SYMTYPE_KEEP set in the environment, the folder stays and its name is printed.
class Workspace : public testing::Test {
public:
    Workspace();
    ~Workspace() override;

    /// The full path of a file in the folder.
    [[nodiscard]] std::string path(std::string_view name) const;
    /// Makes the folders that the file needs.
    void write(std::string_view name, std::string_view content) const;
    [[nodiscard]] std::string read(std::string_view name) const;
    [[nodiscard]] bool exists(std::string_view name) const;

    /// Runs a bash command line in the folder, with our programs first on the PATH. It stops at the first
    /// command that fails, also within a pipe, and is killed after two minutes.
    [[nodiscard]] Outcome run(std::string_view command) const;
    /// The same for a command that must succeed: otherwise the test ends. Returns its standard output.
    std::string sh(std::string_view command) const;
    /// Writes the source file `name`, and runs `compiler` on it.
    void compile(std::string_view name, std::string_view source, std::string_view compiler) const;

private:
    std::string folder_;
};

/// The same, for TEST_P.
template <typename Parameter>
class WorkspaceWith : public Workspace, public testing::WithParamInterface<Parameter> {};

/// For INSTANTIATE_TEST_SUITE_P: names each case by its parameter's member `name`.
inline constexpr auto kByName = [](const auto& info) { return std::string(info.param.name); };

}  // namespace symtype::test
