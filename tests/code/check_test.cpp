#include "api/analyse_code.h"
#include "assembly.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;
using Check = Assembly;

TEST_F(Check, GivesSourceLinesAsTextAndJson) {
    for (const auto& [toolchain, flags] :
         {std::pair{kGccX86, "-gdwarf-3"}, {kGccX86, "-gdwarf-5 -gz"}, {kClangX86, "-g"}}) {
        assemble(function("push %rbx\nret"), toolchain, flags);
        EXPECT_THAT(run("symtype check a.o").out, HasSubstr("still on the stack (a.S:4) [unbalanced-stack]"));
    }
    write("out.json", run("symtype check --json --ignore missing-cfi a.o").out);
    EXPECT_EQ(sh("python3 -c 'import json; print(*json.load(open(\"out.json\"))[0].values(), sep=\"|\")'"),
              "a.o|f|1|error|unbalanced-stack|leaves with 8 bytes still on the stack|a.S|4\n");
}

TEST_F(Check, ReadsArchivesLibrariesAndSeparateDebugFiles) {
    assemble(function("push %rbx\nret"), kGccX86, "-g");
    sh("ar rc a.a a.o a.S; gcc -shared -nostdlib a.o -o a.so; xz -k a.o; objcopy --only-keep-debug a.so "
       "a.debug;"
       "objcopy --strip-all --add-gnu-debuglink=a.debug a.so stripped.so");
    std::string expected;
    for (const char* file : {"a.a(a.o)", "a.so", "a.o.xz", "stripped.so"}) {
        expected += fmt::format(
            "{}: f+0x1: error: leaves with 8 bytes still on the stack (a.S:4) [unbalanced-stack]\n", file);
    }
    EXPECT_EQ(run("symtype check --ignore missing-cfi a.a a.so a.o.xz stripped.so").out, expected);
}

TEST_F(Check, FindsExecutableStacks) {
    compile("a.s", "", "gcc -c");
    sh("gcc -shared -nostdlib -z execstack a.o -o a.so");
    EXPECT_THAT(run("symtype check a.o").out, HasSubstr("has no .note.GNU-stack section"));
    EXPECT_THAT(run("symtype check a.so").out, HasSubstr("asks for an executable stack [executable-stack]"));
}

TEST_F(Check, ReadsAnIgnoreFileAsUsersTypeIt) {
    assemble(function("push %rbx; ret"));
    write("ignore", "\xef\xbb\xbfmissing-cfi \r\n\r\n# why\r\n  unbalanced-stack : f  # and why");
    EXPECT_EQ(sh("symtype check --ignore-file ignore a.o"), "");
    write("ignore", "overlap\r\nno-such-rule\r\n");
    EXPECT_TRUE(failed_with(run("symtype check --ignore-file ignore a.o"), 2, {"ignore:2", "no-such-rule"}));
}

TEST_F(Check, RefusesBadInputAndGoesOn) {
    assemble(function("ret"));
    compile("b.c", "int x;", "clang-19 --target=riscv64-linux-gnu -c");
    const Outcome outcome = run("symtype check b.c b.o missing a.o");
    EXPECT_TRUE(failed_with(outcome, 2,
                            {"b.c: not an ELF file", "b.o: has 64-bit code for ELF machine 243", "missing"}));
    EXPECT_THAT(outcome.out, HasSubstr("[missing-cfi]"));
}

TEST_F(Check, EveryRuleIsDocumented) {
    const std::string manual =
        sh("cat " + source_path("docs/check.md") + " " + source_path("docs/kernel-rules.md"));
    for (const check::RuleInfo& rule : check::all_rules())
        EXPECT_THAT(manual, HasSubstr(fmt::format("### `{}`", rule.name)));
}

TEST_F(Check, CorruptFilesGiveAnErrorOrAnAnswer) {
    std::mt19937 random(5);
    unsigned refused = 0;
    for (const auto& [toolchain, source] :
         {std::pair{kGccX86, "x86.S"}, {kGccArm, "aarch64.S"}, {kClangX86, "compiled.cpp"}}) {
        sh(fmt::format("{} -O1 -g1 -w -c {} -o a.o", with_header(toolchain), data_path(source)));
        const std::string sound = read("a.o");
        for (int round = 0; round < 300; ++round) {
            std::string bytes = sound;
            for (int i = 0; i < 6; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
            write("bad.o", bytes);
            try {
                check_code(path("bad.o"), {});
                repair_unwind_tables(path("bad.o"),
                                     round % 2 == 0 ? unwind::Format::EhFrame : unwind::Format::Sframe3, {});
            } catch (const Error& error) {
                EXPECT_THAT(error.what(), HasSubstr("bad.o"));
                ++refused;
            }
        }
    }
    EXPECT_GT(refused, 0);
    EXPECT_LT(refused, 900);
}

}  // namespace
}  // namespace symtype::test
