#include "harness/libbpf_btf.h"
#include "harness/workspace.h"

namespace symtype::test {
namespace {

using Output = Workspace;

TEST_F(Output, ALargeFileThatIsCopiedEarlyKeepsItsBytes) {
    compile("a.c", "int answer = 42; int main(void) { return answer - 42; }", "gcc -g -o prog");
    sh("seq 900000 > filler; objcopy --add-section .debug_filler=filler prog; symtype encode prog -o "
       "want.btf");
    sh("symtype encode prog --into prog; ./prog");
    sh("objcopy --dump-section .debug_filler=kept --dump-section .BTF=got.btf prog; cmp filler kept; cmp "
       "want.btf got.btf");
}

TEST_F(Output, IntoKeepsAProgramRunningAndIsIdempotent) {
    compile("a.c", "#include <stdio.h>\nint main(void) { puts(\"alive\"); }", "gcc -g -o a");
    sh("chmod 751 a; ln -s a link; cp a before; symtype encode link --into link; cp a once; symtype encode a "
       "--into a");
    EXPECT_EQ(sh("cmp a once; ./a; stat -c '%a %F' a link"), "alive\n751 regular file\n777 symbolic link\n");
    EXPECT_EQ(LibbpfBtf(path("a"))["func main"], "global () -> int");
    EXPECT_EQ(sh("readelf -a a 2>&1 >/dev/null"), "");
    sh("objcopy -R .BTF a without; objcopy before; cmp before without");
}

TEST_F(Output, IntoKeepsObjectsOfEveryClassLinkable) {
    write("a.c", "int value = 3; int get(void) { return value; }");
    for (const char* target : {"i386", "powerpc", "s390x", "riscv64"}) {
        sh(
            fmt::format("clang-19 --target={}-linux-gnu -g -fPIC -c a.c; ld.lld-19 -shared -s a.o -o before;"
                        "symtype encode a.o --into a.o; ld.lld-19 -shared -s a.o -o after;"
                        "llvm-objcopy-19 -R .BTF after; llvm-objcopy-19 before; cmp before after",
                        target));
        EXPECT_EQ(LibbpfBtf(path("a.o"))["func get"], "global () -> int") << target;
    }
}

TEST_F(Output, IntoCrossesTheLimitOfPlainSectionNumbers) {
    compile("a.c", "int value;", "gcc -g -c");
    for (const int count : {65274, 65275, 66000}) {  // the assembler adds five
        sh(fmt::format(
            R"(seq {} | sed 's/.*/.section .s&,"a"/' | as -o many.o; symtype encode a.o --into many.o)",
            count));
        EXPECT_EQ(LibbpfBtf(path("many.o"))["var value"], "global int") << count;
    }
}

TEST_F(Output, IntoRefusesWhatItWouldBreak) {
    compile("a.c", "int f(void) { return 1; }", "clang-19 --target=bpf -g -c");
    sh("gcc -g -c a.c -o b.o; gzip -k b.o; ar rc b.a b.o; sha1sum * >/dev/null; sha1sum a.o b.* >sums");
    EXPECT_TRUE(failed_with(run("symtype encode a.o --into a.o"), 2, {"a.o", ".BTF.ext"}));
    EXPECT_TRUE(failed_with(run("symtype encode b.o --into b.o.gz"), 2, {"b.o.gz", "compressed"}));
    EXPECT_TRUE(failed_with(run("symtype encode b.o --into b.a"), 2, {"b.a", "ELF"}));
    EXPECT_TRUE(failed_with(run("symtype encode b.o -o b.o"), 2, {"b.o", "--into"}));
    EXPECT_TRUE(failed_with(run("symtype encode b.o --into none"), 2, {"none", "No such file"}));
    sh("sha1sum -c sums");
}

TEST_F(Output, PipesWorkBothWays) {
    compile("a.c", "int value;", "gcc -g -c");
    sh("symtype encode a.o -o a.btf; symtype encode <(cat a.o) -o /dev/stdout | cmp - a.btf");
    // The memory for a pipe grows many times on the way.
    sh("seq 500000 >filler; objcopy --add-section .filler=filler a.o;"
       "symtype encode <(cat a.o) -o /dev/stdout | cmp - a.btf");
}

TEST_F(Output, AFullDiskLeavesEveryFileAsItWas) {
    sh("seq 300 | sed 's/.*/int variable_&;/' >a.c; gcc -g -c a.c; echo old >a.btf; sha1sum a.* >sums");
    EXPECT_TRUE(failed_with(run("symtype encode a.o -o /dev/full"), 2, {"/dev/full", "No space left"}));
    for (const char* command : {"symtype encode a.o -o a.btf", "symtype encode a.o --into a.o",
                                "symtype encode a.o -o a.new", "symtype-pahole -J a.o"}) {
        EXPECT_TRUE(failed_with(run(fmt::format("ulimit -f 1; {}", command)), 2, {"a.", "File too large"}));
    }
    EXPECT_TRUE(failed_with(run("symtype encode a.o -o none/a.btf"), 2, {"none/a.btf", "No such file"}));
    EXPECT_TRUE(failed_with(run("symtype encode a.o -o ."), 2, {"directory"}));
    EXPECT_EQ(sh("sha1sum --quiet -c sums; ls -A"), "a.btf\na.c\na.o\nsums\n");
}

// Threads start only for large inputs: gcc's sanitizer libraries come with their DWARF.
TEST_F(Output, IsTheSameForAnyNumberOfThreads) {
    sh("libraries=$(for name in asan ubsan lsan tsan; do g++ -print-file-name=lib$name.so; done);"
       "symtype encode $libraries -j1 -o one.btf; symtype encode $libraries -j3 -o three.btf; cmp one.btf "
       "three.btf");
    EXPECT_GT(LibbpfBtf(path("one.btf")).type_count(), 10000);
}

}  // namespace
}  // namespace symtype::test
