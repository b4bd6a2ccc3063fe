#include "harness/workspace.h"

#include <array>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <spawn.h>
#include <sstream>
#include <sys/mman.h>
#include <sys/wait.h>

#include "support/error.h"
#include "support/file_descriptor.h"

namespace symtype::test {
namespace {

std::string content_of(const std::string& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) fail_with_errno(path, "open");
    std::ostringstream content;
    content << file.rdbuf();
    return std::move(content).str();
}

std::string content_of(const FileDescriptor& file) {
    return content_of(fmt::format("/proc/self/fd/{}", file.get()));
}

std::string describe(const Outcome& outcome) {
    return fmt::format("$ {}\n{}{}[status {}]", outcome.command, outcome.out.substr(0, 4000), outcome.err,
                       outcome.status);
}

}  // namespace

testing::AssertionResult failed_with(const Outcome& outcome, int status,
                                     std::initializer_list<std::string_view> parts) {
    const auto is_there = [&](std::string_view part) { return outcome.err.find(part) != std::string::npos; };
    if (outcome.status == status && std::ranges::all_of(parts, is_there)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << describe(outcome);
}

std::string source_path(std::string_view relative) { return fmt::format("{}/{}", SYMTYPE_SOURCES, relative); }
std::string program_path(std::string_view name) { return fmt::format("{}/{}", SYMTYPE_PROGRAMS, name); }

Workspace::Workspace() : folder_(std::filesystem::temp_directory_path() / "symtype-test-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) fail_with_errno(folder_, "create");
}

Workspace::~Workspace() {
    std::error_code ignored;
    if (std::getenv("SYMTYPE_KEEP") != nullptr) {
        fmt::print("kept {}\n", folder_);
    } else {
        std::filesystem::remove_all(folder_, ignored);
    }
}

std::string Workspace::path(std::string_view name) const { return std::filesystem::path(folder_) / name; }

void Workspace::write(std::string_view name, std::string_view content) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    if (!(std::ofstream(path(name), std::ios::binary) << content << std::flush)) {
        fail_with_errno(path(name), "write");
    }
}

std::string Workspace::read(std::string_view name) const { return content_of(path(name)); }

bool Workspace::exists(std::string_view name) const { return std::filesystem::exists(path(name)); }

Outcome Workspace::run(std::string_view command) const {
    const FileDescriptor out(memfd_create("out", MFD_CLOEXEC));
    const FileDescriptor err(memfd_create("err", MFD_CLOEXEC));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder_.c_str());
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);

    const std::string script =
        fmt::format("set -eo pipefail; export LC_ALL=C PATH='{}':\"$PATH\"; {}", SYMTYPE_PROGRAMS, command);
    std::array<const char*, 7> words{"timeout", "-sKILL", "120", "bash", "-c", script.c_str(), nullptr};
    pid_t child = 0;
    errno = posix_spawnp(&child, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    if (errno != 0 || waitpid(child, &status, 0) != child) fail_with_errno(command, "run");
    return {std::string(command), WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            content_of(out), content_of(err)};
}

std::string Workspace::sh(std::string_view command) const {
    Outcome outcome = run(command);
    if (outcome.status != 0) throw Error(describe(outcome));
    return std::move(outcome.out);
}

void Workspace::compile(std::string_view name, std::string_view source, std::string_view compiler) const {
    write(name, source);
    sh(fmt::format("{} {}", compiler, name));
}

}  // namespace symtype::test
