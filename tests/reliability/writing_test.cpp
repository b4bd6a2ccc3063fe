// Each command that writes is killed, or its disk fills, at each step. strace injects signals and errors.

#include <filesystem>
#include <map>
#include <sstream>
#include <sys/stat.h>

#include "harness/workspace.h"
#include "reliability/sanitizers.h"

namespace symtype::test {
namespace {

struct Writer {
    const char* name;
    const char* command;  ///< It writes `out/file`, which starts as a copy of `a.o`.
    const char* preparation = "";
};

constexpr std::string_view kWritingCalls =
    "pwrite64,fallocate,fchown,fchmod,dup,linkat,rename,renameat,renameat2";

class Writing : public WorkspaceWith<Writer> {
public:
    enum class State : uint8_t { Old, New, Broken };

    void SetUp() override {
        if (kSanitized) GTEST_SKIP() << "sanitizers cannot run under a tracer";
        sh(R"(seq 600 | sed 's/.*/int variable_&;/' >a.c; echo 'int f(int x) { return x; }' >>a.c
              gcc -O2 -g -fno-asynchronous-unwind-tables -fcf-protection=none -c a.c; mkdir out)");
        sh(fmt::format("sources={}; {}", source_path(""), GetParam().preparation));
        old_ = read("a.o");
        reset();
        sh(fmt::format("strace -f -qq -o calls -e trace={} {}", kWritingCalls, GetParam().command));
        new_ = read("out/file");
        ASSERT_TRUE(new_ != old_);
    }

    void reset() const {
        std::filesystem::remove_all(path("out"));
        write("out/file", old_);
        chmod(path("out/file").c_str(), kMode);
    }

    /// Each writing call of an undisturbed run, and which of its kind it is in its thread.
    [[nodiscard]] std::set<std::pair<std::string, int>> steps() const {
        std::set<std::pair<std::string, int>> steps;
        std::map<std::pair<std::string, std::string>, int> counts;
        std::istringstream lines(read("calls"));
        for (std::string thread, rest; lines >> thread >> std::ws && std::getline(lines, rest);) {
            const std::string call = rest.substr(0, rest.find('('));
            if (!rest.starts_with('<')) steps.emplace(call, ++counts[{thread, call}]);
        }
        return steps;
    }

    [[nodiscard]] Outcome run_with(std::string_view call, int number, std::string_view fault) const {
        reset();
        return run(fmt::format("strace -f -qq -o /dev/null -e trace={0} -e inject={0}:{1}:when={2} {3}; true",
                               call, fault, number, GetParam().command));
    }

    [[nodiscard]] State state() const {
        struct stat status{};
        if (stat(path("out/file").c_str(), &status) != 0 || (status.st_mode & 07777) != kMode)
            return State::Broken;
        const std::string bytes = read("out/file");
        return bytes == old_ ? State::Old : bytes == new_ ? State::New : State::Broken;
    }

    [[nodiscard]] ptrdiff_t litter() const {
        return std::count_if(std::filesystem::directory_iterator(path("out")), {}, [](const auto& entry) {
            return !entry.path().filename().string().starts_with("file");
        });
    }

private:
    static constexpr mode_t kMode = 0741;
    std::string old_;
    std::string new_;
};

TEST_P(Writing, LeavesAWholeFileWhateverHappens) {
    ASSERT_GE(steps().size(), 5);
    for (const auto& [call, number] : steps()) {
        SCOPED_TRACE(fmt::format("{} number {}", call, number));
        EXPECT_EQ(run_with(call, number, "signal=KILL").status, 128 + SIGKILL);
        EXPECT_EQ(state(), State::Old);
        // Linux has no call that gives a nameless file a name that is taken.
        EXPECT_EQ(litter(), call.starts_with("rename") ? 1 : 0);

        // This one takes effect when the call is done.
        if (call == "linkat") {
            EXPECT_EQ(run_with(call, number, "signal=TERM").status, 128 + SIGTERM);
            EXPECT_NE(state(), State::Broken);
            EXPECT_EQ(litter(), 0);
        }

        const Outcome full = run_with(call, number, "error=ENOSPC");
        const bool is_optional = call == "fallocate" || call == "fchown";
        EXPECT_EQ(full.status == 0, is_optional) << full.err;
        EXPECT_EQ(full.err.find("error: out/file") == std::string::npos, is_optional) << full.err;
        EXPECT_EQ(state(), is_optional ? State::New : State::Old);
        EXPECT_EQ(litter(), 0);
    }

    // A write that passes this limit is cut short, and the next one fails.
    reset();
    EXPECT_THAT(run(fmt::format("ulimit -f 1; {}", GetParam().command)).err,
                testing::HasSubstr("File too large"));
    EXPECT_EQ(state(), State::Old);
    EXPECT_EQ(litter(), 0);

    // A real disk, with one free page.
    if (run("unshare -rm mount -t tmpfs none out").status != 0) return;
    EXPECT_THAT(
        sh(fmt::format(R"(unshare -rm bash -ec 'mount -t tmpfs -o size=$(($(stat -c %s a.o) + 4096)) none out
                                  cp a.o out/file; {} 2>&1 || cmp a.o out/file; ls -A out')",
                       GetParam().command)),
        testing::EndsWith("No space left on device\nfile\n"));
}

INSTANTIATE_TEST_SUITE_P(Each, Writing,
                         testing::ValuesIn(std::vector<Writer>{
                             {"Btf", "symtype encode a.o -o out/file"},
                             {"BtfInto", "symtype encode a.o --into out/file"},
                             {"Ctf", "symtype encode a.o --format ctf --uncompressed -o out/file"},
                             {"CtfInto", "symtype encode a.o --format ctf --into out/file"},
                             {"Unwind", "symtype unwind a.o -o out/file"},
                             // It is large enough to be copied by a second thread.
                             {"Pahole", "symtype-pahole -J out/file",
                              "seq 700000 >filler; objcopy --add-section .debug_filler=filler a.o"},
                             {"PaholeDetached",
                              "symtype-pahole --btf_features=all --btf_encode_detached=out/file a.o"},
                             {"Objtool", "symtype-objtool --kernel 7.2 --orc out/file"},
                             {"Import", "symtype import m.ko --from vmlinux -o out/file", R"(
    cd $sources/tests/import/data/linux; cc="gcc -g -w -fno-pic -D__KERNEL__ -I$sources/include -nostdlib -Wl,--build-id"
    $cc -DLIVEPATCH -static -Wl,-e0,-T,kernel.lds kernel.c -o $OLDPWD/vmlinux
    echo 'int doubled(int); SYMTYPE_IMPORT(doubled); int f(void) { return doubled(1); }' |
        $cc -DMODULE='"m"' -include linux.h -r -x c - -o $OLDPWD/m.ko)"},
                         }),
                         kByName);

using Streams = Workspace;

TEST_F(Streams, AFullStandardOutputIsAnError) {
    compile("a.c", "struct s { int a; } v; int f(struct s *p) { return p->a; }", "gcc -O2 -g -c");
    compile("b.s", "g: push %rax; ret", "gcc -c");
    sh("symtype encode a.o -o a.btf; symtype-objtool --kernel 7.2 --orc a.o --output orc.o");
    for (const char* command : {" dump a.o", " type a.o f", " layout a.o s", " find a.o --takes s",
                                " verify a.btf --json", " diff a.o a.btf --json", " check b.o --json",
                                " check --list-rules", " unwind a.o", " encode a.o -o -", " --help",
                                " --version", "-pahole --version", "-objtool --kernel 7.2 --dump orc.o"}) {
        const Outcome outcome = run(fmt::format("symtype{} >/dev/full", command));
        EXPECT_GT(outcome.status, 1) << command;
        EXPECT_THAT(outcome.err, testing::HasSubstr("No space left on device")) << command;
    }
}

// The new file would get the free descriptor, and with it the warnings.
TEST_F(Streams, AClosedStandardErrorDoesNotLeadIntoTheOutput) {
    sh(R"(seq 3000 | sed 's/.*/.type f&, @function; f&: push %rax; ret; .size f&, 2/' >a.s
          echo '.section .debug_filler; .skip 5 << 20' >>a.s; as a.s -o a.o; cp a.o b.o
          symtype-objtool --kernel 7.2 --orc a.o 2>warnings; test -s warnings
          symtype-objtool --kernel 7.2 --orc b.o 2>&-; cmp a.o b.o)");
}

// Writing to a file takes its set-id bits away, unless root does it.
TEST_F(Streams, SetIdBitsAreKept) {
    compile("a.c", "int value;", "gcc -g -c");
    EXPECT_EQ(sh(fmt::format("chmod 6755 a.o; {} symtype encode a.o --into a.o; stat -c %a a.o",
                             geteuid() == 0 ? "setpriv --bounding-set -fsetid" : "")),
              "6755\n");
}

}  // namespace
}  // namespace symtype::test
