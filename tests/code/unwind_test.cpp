#include "assembly.h"

namespace symtype::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Stepping = AssemblyWith;
using Unwind = Assembly;

TEST_P(Stepping, LibgccUnwindsFromEveryInstruction) {
    const Toolchain& toolchain = GetParam();
    sh(fmt::format("{} -c {} -o a.o", with_header(toolchain),
                   data_path(toolchain.is_x86 ? "x86.S" : "aarch64.S")));
    EXPECT_EQ(sh("symtype unwind --strict a.o -o b.o; symtype check b.o"), "");
    sh(fmt::format("{0} -c {1}; {0} stepper.o a.o -o before; {0} stepper.o b.o -o after", toolchain.linker,
                   data_path("stepper.c")));
    const Outcome after = run(fmt::format("{} ./after", toolchain.runner));
    EXPECT_THAT(after.out, ContainsRegex("^[3-9][0-9][0-9] 0\n")) << after.err;
    EXPECT_THAT(sh(fmt::format("{} ./before", toolchain.runner)), ContainsRegex(" [3-9][0-9][0-9]\n"));
}

INSTANTIATE_TEST_SUITE_P(, Stepping, testing::Values(kGccX86, kClangX86, kGccArm, kClangArm), kByName);

TEST_F(Unwind, PrintsTheTable) {
    assemble(function("push %rbx; pop %rbx; ret") +
             "SYM_CODE_START(start); UNWIND_HINT_END_OF_STACK; call f; hlt; SYM_CODE_END(start)");
    EXPECT_EQ(sh("symtype unwind a.o"),
              "a.o: f+0x0: .text 0x0..0x3\n"
              "  0x0000  cfa=rsp+8 ra=[cfa-8]\n"
              "  0x0001  cfa=rsp+16 rbx=[cfa-16] ra=[cfa-8]\n"
              "  0x0002  cfa=rsp+8 ra=[cfa-8]\n"
              "a.o: start+0x0: .text 0x10..0x16\n"
              "  0x0010  end of stack\n");
    EXPECT_EQ(sh("symtype unwind --json a.o | python3 -c 'import json, sys; "
                 "print(json.load(sys.stdin)[0][\"rows\"][1])'"),
              "{'address': 1, 'cfa': 'rsp+16', 'saved': {'rbx': '[cfa-16]', 'ra': '[cfa-8]'}}\n");
}

TEST_F(Unwind, SuppliesTypesAndSizes) {
    assemble(
        ".globl f, g; f: call local; ret; .balign 16; g: ret; .balign 16; local: nop; inner: ret; .asciz "
        "\"text\"");
    sh("symtype unwind a.o -o a.o");
    EXPECT_EQ(sh("readelf -sW a.o | awk 'NR > 4 && $4 != \"SECTION\" { print $8, $3, $4 }' | sort"),
              "f 6 FUNC\ng 1 FUNC\ninner 0 NOTYPE\nlocal 2 FUNC\n");
}

TEST_F(Unwind, UntypedDataInTextGetsNeitherTypeNorRows) {
    for (const Toolchain& toolchain : {kGccX86, kGccArm}) {
        assemble(".globl d, e, f; d: .long 1, 2; e: .long 3, 4; f: ret", toolchain);
        EXPECT_TRUE(failed_with(run("symtype unwind a.o -o b.o"), 0, {"d+0x0", "e+0x0", "reads as data"}));
        EXPECT_EQ(sh("readelf -sW b.o | awk '$5 == \"GLOBAL\" { print $8, $4 }' | sort"),
                  "d NOTYPE\ne NOTYPE\nf FUNC\n");
        EXPECT_EQ(sh("readelf -wf b.o | grep -o 'pc=[0-9a-f]*'"), "pc=0000000000000010\n");
    }
}

TEST_F(Unwind, NopsThatAreHintedAsUndefinedGetNoRows) {
    assemble(function("inc %eax; UNWIND_HINT_UNDEFINED; nop; nop; UNWIND_HINT_FUNC; ret"));
    EXPECT_EQ(sh("symtype unwind a.o -o b.o; readelf -wf b.o | grep -o 'pc=.*'"),
              "pc=0000000000000000..0000000000000002\npc=0000000000000004..0000000000000005\n");
}

TEST_F(Unwind, InventsNoRows) {
    assemble(function("push %rbx; jmp *%rdi") + function("ret", "g"));
    const Outcome outcome = run("symtype unwind a.o -o b.o");
    EXPECT_TRUE(failed_with(outcome, 0, {"f+0x1", "[unknown-jump]"}));
    EXPECT_EQ(sh("readelf -wf b.o | grep -o 'pc=.*'"), "pc=0000000000000010..0000000000000011\n");
    EXPECT_TRUE(failed_with(run("symtype unwind --strict a.o -o c.o"), 1, {"[unknown-jump]"}));
    EXPECT_FALSE(exists("c.o"));
}

TEST_F(Unwind, ACorrectedFdeKeepsItsHandlers) {
    write("a.cpp",
          "void thrower() { throw 7; } int main() { try { thrower(); } catch (int code) { return code; } }");
    sh("g++ -S a.cpp; sed -i '/cfi_def_cfa_register/d' a.s; g++ -c a.s; symtype unwind --strict a.o -o b.o; "
       "g++ b.o -o b");
    EXPECT_THAT(run("symtype check a.o").out, HasSubstr("[cfi-mismatch]"));
    EXPECT_EQ(run("./b").status, 7);
}

TEST_F(Unwind, NewSectionSymbolsLeaveGroupsAndRelocationsIntact) {
    write("a.cpp",
          "int puts(const char*) __asm__(\"puts\"); inline int f() { return puts(\"hello\"); } int main() { "
          "f(); }");
    sh("clang++-19 -fno-exceptions -fno-asynchronous-unwind-tables -ffunction-sections -c a.cpp; symtype "
       "unwind --strict a.o -o b.o");
    EXPECT_THAT(sh("readelf -gW b.o"), HasSubstr("[_Z1fv]"));
    EXPECT_EQ(sh("clang++-19 -fuse-ld=lld-19 -Wl,--icf=safe,--fatal-warnings b.o -o b; ./b"), "hello\n");
}

TEST_F(Unwind, WritesSframe) {
    assemble(function("push %rbp; pop %rbp; ret"));
    const std::string dump =
        "; llvm-objcopy-19 --dump-section .sframe=bytes b.o; od -An -tx1 -v bytes | tr -d ' \n'";
    const std::string rows =
        "000308"
        "010510f0"
        "020308";
    EXPECT_EQ(sh("symtype unwind --format sframe a.o -o b.o" + dump),
              "e2de03040300f800"
              "01000000030000000f0000000000000010000000"
              "00000000000000000300000000000000"
              "0300000000" +
                  rows);
    EXPECT_EQ(sh("symtype unwind --format sframe --sframe-version 2 a.o -o b.o" + dump),
              "e2de02040300f800"
              "01000000030000000a0000000000000014000000"
              "0000000003000000000000000300000000000000" +
                  rows);
}

TEST_F(Unwind, RefusesWhatItCannotWrite) {
    assemble(function("ret"));
    sh("gcc -shared -nostdlib a.o -o a.so; ar rcT thin.a a.o");
    EXPECT_TRUE(failed_with(run("symtype unwind a.so -o b"), 2, {"a.so", "already linked"}));
    EXPECT_TRUE(failed_with(run("symtype unwind thin.a -o b"), 2, {"thin.a", "thin archive"}));
    EXPECT_FALSE(exists("b"));
}

TEST_F(Unwind, RandomFramesGetTheRowsThatTheirAuthorKnows) {
    std::mt19937 random(7);
    const std::array registers = {"rbx", "rbp", "r12", "r13", "r14", "r15"};
    std::string source;
    std::string expected;
    for (int index = 0; index < 200; ++index) {
        std::vector<std::pair<std::string, unsigned>> undo;
        std::string body;
        unsigned depth = 8;
        expected += "rsp+8\n";
        for (auto step = random() % 12; step != 0; --step) {
            const auto size = static_cast<unsigned>(random() % 2 == 0 ? 8 : 8 << random() % 16);
            const char* reg = registers[random() % registers.size()];
            body += size == 8 ? fmt::format("push %{0}; not %{0}\n", reg)
                              : fmt::format("sub ${}, %rsp; jz 1f; call g; 1:\n", size);
            undo.emplace_back(
                size == 8 ? fmt::format("pop %{}\n", reg) : fmt::format("lea {}(%rsp), %rsp\n", size), size);
            expected += fmt::format("rsp+{}\n", depth += size);
        }
        for (; !undo.empty(); undo.pop_back()) {
            body += undo.back().first;
            expected += fmt::format("rsp+{}\n", depth -= undo.back().second);
        }
        source += function(body + "ret", fmt::format("f{}", index));
    }
    assemble(source);
    write("expected", expected);
    EXPECT_EQ(sh("symtype unwind --strict a.o -o b.o; readelf -wF b.o | grep -o 'rsp+[0-9]*' | uniq"),
              sh("uniq expected"));
}

using Debian = Assembly;

TEST_F(Debian, EverySampleInRepairedGmpUnwindsToMain) {
    sh("cp $(gcc -print-file-name=libgmp.a) .; symtype unwind -j1 libgmp.a -o one.a; symtype unwind -j3 "
       "libgmp.a -o three.a; cmp one.a three.a");
    sh(fmt::format("gcc -c {}; gcc profile_gmp.o libgmp.a -o before; gcc profile_gmp.o one.a -o after",
                   data_path("profile_gmp.c")));
    EXPECT_LT(std::stoi(sh("./before")), 150);
    EXPECT_EQ(sh("./after"), "300\n");
    EXPECT_THAT(run("symtype check one.a").out, Not(HasSubstr("cfi")));
}

TEST_F(Debian, WrongCfiInGlibcAndOpenSslIsFoundAndRepaired) {
    sh("ar x $(gcc -print-file-name=libc.a) addmul_1.o; ar x $(gcc -print-file-name=libcrypto.a) "
       "libcrypto-lib-x25519-x86_64.o; ar rc a.a *.o");
    const std::string findings = run("symtype check a.a").out;
    EXPECT_THAT(findings, HasSubstr("__mpn_addmul_1+0x1: error: the CFA is rsp+16, but the CFI says rsp+8"));
    EXPECT_THAT(findings, ContainsRegex("x25519_fe51_sqr.*the CFA is rsp.8, but the CFI says rsp.184"));
    EXPECT_EQ(sh("symtype unwind --strict a.a -o b.a; symtype check --ignore missing-endbr b.a"), "");
}

}  // namespace
}  // namespace symtype::test
