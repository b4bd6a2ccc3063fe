// Every function and variable that has a symbol gets its source type, and nothing else gets one.
#include "harness/libbpf_btf.h"
#include "harness/workspace.h"

namespace symtype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Toolchain {
    const char* name;
    const char* command;
};

class Symbols : public WorkspaceWith<Toolchain> {
public:
    /// Links a.c, and b.c if there is a second source.
    LibbpfBtf link(std::string_view flags, std::string_view first, std::string_view second = "") {
        write("a.c", first);
        if (!second.empty()) write("b.c", second);
        sh(fmt::format("{} -w -g -fPIC -nostdlib *.c {} -o out; symtype encode out -o out.btf",
                       GetParam().command, flags));
        return LibbpfBtf(path("out.btf"));
    }
};

TEST_P(Symbols, StaticsOfOneNameKeepTheirOwnTypes) {
    const LibbpfBtf btf = link(
        "", R"(
        static int twin; static int get(void) { return twin++; }
        int a(void) { static char n; return get() + n++; }
        int c(void) { static float n; return n++; })",
        "static char twin[3]; static char *get(int i) { return twin + i; } void *b(void) { return get(1); }");
    EXPECT_EQ(btf["var twin"], "static char[3] | static int");
    EXPECT_EQ(btf["var n"], "static char | static float");
    EXPECT_EQ(btf["func get"], "static () -> int | static (i: int) -> char*");
}

TEST_P(Symbols, AStrongDefinitionBeatsAWeakOne) {
    const LibbpfBtf btf = link("", R"(
        __attribute__((weak)) char hook(char weak) { return 0; }
        __attribute__((weak)) char setting = 1;
        __attribute__((weak)) void alone(void) {})",
                               "int hook(int strong) { return 1; } float setting = 2;");
    EXPECT_EQ(btf["func hook"], "global (strong: int) -> int");
    EXPECT_EQ(btf["var setting"], "global float");
    EXPECT_EQ(btf["func alone"], "global () -> void");
}

TEST_P(Symbols, AliasesGetTheTypeOfTheirTarget) {
    const LibbpfBtf btf = link("", R"(
        static int real(char c) { return c; }
        int other(char) __attribute__((alias("real")));
        float value = 1;
        extern float same __attribute__((weak, alias("value")));
        int source_name(void) __asm__("linker_name");
        int source_name(void) { return 0; })");
    EXPECT_EQ(btf["func other"], "global (c: char) -> int");
    EXPECT_EQ(btf["var same"], "global float");
    EXPECT_EQ(btf["var value"], "global float");
    EXPECT_EQ(btf["func linker_name"], "global () -> int");
    EXPECT_THAT(btf["datasec .data"], testing::MatchesRegex("4 .(same|value) @0.4."));
}

TEST_P(Symbols, ThreadLocalAndCommonVariables) {
    const LibbpfBtf btf = link("-fcommon", R"(
        __thread int set = 1; __thread double unset; static __thread char mine[2]; float common;
        int f(void) { static __thread char n; return n++ + mine[1]++; }
        int g(void) { static __thread int n; return n++; })",
                               "float common; static __thread float mine; float h(void) { return mine++; }");
    EXPECT_EQ(btf["var set"], "global int");
    EXPECT_EQ(btf["var unset"], "global double");
    EXPECT_EQ(btf["var mine"], "static char[2] | static float");
    EXPECT_EQ(btf["var n"], "static char | static int");
    EXPECT_EQ(btf["var common"], "global float");
    EXPECT_EQ(btf["datasec .tdata"], "4 {set @0+4}");
    EXPECT_THAT(btf["datasec .tbss"], HasSubstr("unset @"));
}

TEST_P(Symbols, ThreadLocalNamesakesNeverSwapTypes) {
    const LibbpfBtf btf = link("", R"(
        int f(void) { static __thread int n; return n++; }
        int g(void) { static __thread float n; return n++; })");
    EXPECT_THAT(btf["var n"], testing::AnyOf("", "static float | static int"));
}

TEST_P(Symbols, AnIfuncDoesNotGetItsResolversType) {
    const LibbpfBtf btf = link("", R"(
        static int fast(int x) { return x; }
        static void *resolve(void) { return fast; }
        int chosen(int) __attribute__((ifunc("resolve")));)");
    EXPECT_EQ(btf["func resolve"], "static () -> void*");
    EXPECT_THAT(btf["func chosen"], testing::Not(HasSubstr("void*")));
}

TEST_P(Symbols, EachVersionHasItsOwnType) {
    write("map", "V1 { global: api; }; V2 { global: api; } V1;");
    const LibbpfBtf btf = link("-Wl,--version-script=map", R"(
        int old_api(char old) { return 1; } __asm__(".symver old_api, api@V1");
        int new_api(int new) { return 2; } __asm__(".symver new_api, api@@V2");)");
    EXPECT_EQ(btf["func api"], "global (new: int) -> int | global (old: char) -> int");
}

TEST_P(Symbols, AssemblyGetsNoPrototype) {
    write("c.S",
          ".text; .globl routine; .type routine, @function; routine: ret; .size routine, 1\n"
          ".data; .globl table; .type table, @object; table: .long 0; .size table, 4\n");
    const LibbpfBtf btf =
        link("c.S", "int routine(int); extern int table; int f(void) { return routine(table); }");
    EXPECT_THAT(btf.names("func"), ElementsAre("f"));
    EXPECT_THAT(btf.names("var"), IsEmpty());
}

TEST_P(Symbols, WhatWasOptimisedAwayIsLeftOutAndClonesStay) {
    const LibbpfBtf btf = link("-O2", R"(
        static const int folded = 3;
        static inline int inlined(int x) { return x * folded; }
        void stop(void) __attribute__((cold, noreturn));
        static __attribute__((noinline)) int cloned(int *p, int unused, int k) { return *p * k + 1; }
        int f(int *p) { if (*p == 7) stop(); return cloned(p, 1, 5) + cloned(p + 1, 2, 5) + inlined(*p); })");
    EXPECT_THAT(btf.names("func"), ElementsAre("cloned", "f"));
    EXPECT_EQ(btf["func cloned"], "static (p: int*, unused: int, k: int) -> int");
    EXPECT_THAT(btf.names("var"), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(All, Symbols,
                         testing::ValuesIn(std::vector<Toolchain>{
                             {"GccLibrary", "gcc -shared"},
                             {"GccObject", "gcc -r"},
                             {"ClangLibrary", "clang-19 -fuse-ld=lld -shared"},
                             {"ClangObject", "clang-19 -r"},
                         }),
                         kByName);

using Linking = Workspace;

TEST_F(Linking, FoldedFunctionsKeepTheirOwnTypes) {
    write("a.c", R"(
        static __attribute__((noinline)) int get(int *number) { return *number * 3; }
        static __attribute__((noinline)) unsigned take(unsigned *count) { return *count * 3; }
        void *first(char *text) { return text + get((int *)text); }
        void *second(float *real) { return (char *)real + (int)take((unsigned *)real); })");
    for (const char* build : {"clang-19 -O1 -fuse-ld=lld -Wl,--icf=all", "gcc -O2 -fno-ipa-sra"}) {
        sh(fmt::format(
            "{} -g -ffunction-sections -shared -nostdlib a.c -o a.so; symtype encode a.so -o a.btf", build));
        const LibbpfBtf btf(path("a.btf"));
        EXPECT_EQ(btf["func get"], "static (number: int*) -> int") << build;
        EXPECT_EQ(btf["func take"], "static (count: unsigned int*) -> unsigned int") << build;
        EXPECT_EQ(btf["func first"], "global (text: char*) -> void*") << build;
        EXPECT_EQ(btf["func second"], "global (real: float*) -> void*") << build;
    }
}

TEST_F(Linking, WhatTheLinkerDiscardedIsLeftOut) {
    compile("a.c", "int unused(char c) { return c; } int idle; void _start(void) {}",
            "gcc -g -nostdlib -ffunction-sections -fdata-sections -Wl,--gc-sections -o a");
    sh("symtype encode a -o a.btf");
    EXPECT_THAT(LibbpfBtf(path("a.btf")).lines(),
                testing::Not(testing::Contains(testing::ContainsRegex("unused|idle"))));
    EXPECT_THAT(LibbpfBtf(path("a.btf")).names("func"), ElementsAre("_start"));
}

TEST_F(Linking, CxxSymbolsGoByTheirLinkageNames) {
    write("a.cpp", R"(
        namespace n { struct S { S(int); int get(char c) const; static float shared; }; }
        n::S::S(int start) {}
        int n::S::get(char c) const { return c; }
        float n::S::shared;
        template <typename... T> int count(T... items) { return sizeof...(items); }
        int use() { return count(1, 'c'); })");
    for (const char* compiler : {"g++", "clang++-19"}) {
        sh(fmt::format("{} -g -c a.cpp; symtype encode a.o -o a.btf", compiler));
        const LibbpfBtf btf(path("a.btf"));
        EXPECT_THAT(btf["func _ZNK1n1S3getEc"],
                    testing::MatchesRegex("global .this: struct n::S const.*, c: char. -> int"));
        EXPECT_THAT(btf["func _ZN1n1SC1Ei"],
                    testing::MatchesRegex("global .this: struct n::S[* const]*, start: int. -> void"));
        EXPECT_THAT(btf["func _Z5countIJicEEiDpT_"], testing::MatchesRegex("global .*int, .*char. -> int"));
        EXPECT_EQ(btf["var _ZN1n1S6sharedE"], "global float");
    }
}

}  // namespace
}  // namespace symtype::test
