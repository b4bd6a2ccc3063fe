#include <fmt/format.h>

#include "harness/libbpf_btf.h"
#include "harness/workspace.h"

namespace symtype::test {
namespace {

using Corners = Workspace;
using testing::HasSubstr;
using testing::Not;

TEST_F(Corners, TypeUnitsOfGccGiveTheSameTypesAsPlainDwarf) {
    write("t.cc", R"(
        struct T { int u; } t;
        namespace n { struct S { long l; }; S s; }
        namespace a { struct R { typedef int T; T x; union { int i; long l; }; enum { K = 1 } e; }; R r; R::T v; }
        namespace b { struct R { typedef long T; T x; static T shared; }; R r; R::T R::shared; }
    )");
    sh("g++ -g -shared -fPIC t.cc -o plain.so && symtype encode plain.so -o plain.btf");
    for (const std::string version : {"4", "5"}) {
        sh("g++ -gdwarf-" + version + " -fdebug-types-section -shared -fPIC t.cc -o units.so");
        sh("symtype encode units.so -o units.btf");
        EXPECT_THAT(sh(source_path("tools/btf-same") + " plain.btf units.btf"), HasSubstr("EQUIVALENT"));
    }
}

TEST_F(Corners, DestructorsTakeOnlyTheirOwnHiddenParameters) {
    compile("d.cc", "struct B { virtual ~B(); }; B::~B() {}", "g++ -g -c");
    sh("symtype encode d.o -o d.btf");
    EXPECT_EQ(LibbpfBtf(path("d.btf"))["func _ZN1BD0Ev"], "global (this: struct B* const) -> void");
}

TEST_F(Corners, LineTablesGiveNoPrototypes) {
    compile("lines.c", "int f(int *p) { return *p; }", "gcc -g1 -c");
    compile("full.c", "void g(void) {}", "gcc -g -c");
    EXPECT_TRUE(failed_with(run("symtype encode lines.o -o x.btf"), 2, {"lines.o", "no type information"}));
    const std::string dump = sh("symtype encode lines.o full.o -o x.btf && symtype dump x.btf");
    EXPECT_THAT(dump, HasSubstr("FUNC 'g'"));
    EXPECT_THAT(dump, Not(HasSubstr("FUNC 'f'")));
}

TEST_F(Corners, FunctionWhoseEntryIsNotItsFirstRange) {
    compile("h.c",
            "int g(int); int hot(int x) { while (x > 3) x = x & 1 ? g(x) : g(x / 2); return g(x) + 1; }",
            "clang-19 -O2 -g -fbasic-block-sections=all -c");
    sh("symtype encode h.o -o h.btf");
    EXPECT_EQ(LibbpfBtf(path("h.btf"))["func hot"], "global (x: int) -> int");
}

TEST_F(Corners, ManyVariablesAtOneAddressKeepTheirTypes) {
    std::string source;
    for (int i = 0; i < 200; ++i) source += fmt::format("struct e{0} {{}} v{0} = {{}};\n", i);
    compile("e.c", source, "clang-19 -g -c");
    sh("symtype encode e.o -o e.btf");
    EXPECT_EQ(LibbpfBtf(path("e.btf"))["var v199"], "global struct e199");
}

TEST_F(Corners, WordSizesMustAgree) {
    write("w.c", "struct q { long a; void *p; } v;");
    sh("gcc -m32 -g -c w.c -o w32.o && gcc -g -c w.c -o w64.o && symtype encode w32.o -o w32.btf");
    for (const std::string rest : {"w32.btf -o x", "--base w32.btf -o x", "--into w32.o"}) {
        EXPECT_TRUE(failed_with(run("symtype encode w64.o " + rest), 2, {"w32", "32-bit", "64-bit"}));
    }
}

TEST_F(Corners, OutputNeverDestroysAnInputOrTheBase) {
    compile("a.c", "long a;", "gcc -g -c");
    sh("cp a.o base.o && symtype encode base.o --into base.o");
    const std::string before = read("a.o") + read("base.o");
    for (const std::string command :
         {"symtype encode a.o --base base.o --into base.o", "symtype-pahole --btf_encode_detached=./a.o a.o",
          "symtype-pahole --btf_base base.o --btf_encode_detached=base.o a.o",
          "symtype-pahole -J --btf_base base.o base.o"}) {
        EXPECT_TRUE(failed_with(run(command), 2, {"would destroy"}));
    }
    EXPECT_EQ(read("a.o") + read("base.o"), before);
}

TEST_F(Corners, DroppingAndAddingADistilledBaseDoesNotGrowTheFile) {
    compile("m.c", "long m;", "gcc -g -c");
    const std::string round =
        "symtype encode m.o --into m.o --base v.btf && symtype encode m.o --into m.o --base v.btf --distill";
    sh("symtype encode m.o -o v.btf && " + round + " && " + round);
    const size_t size = read("m.o").size();
    sh(round);
    EXPECT_EQ(read("m.o").size(), size);
}

TEST_F(Corners, AnArrayThatIsTooLongIsNamedByItsUser) {
    compile("big.c", "typedef char huge[5UL << 30]; huge big;", "gcc -g -c");
    EXPECT_TRUE(failed_with(run("symtype encode big.o -o x"), 2, {"array in typedef huge"}));
}

TEST_F(Corners, AnArrayThatIsOnlyPointedToMayBeEndless) {
    compile("a.c", "typedef char huge[5UL << 30]; huge *named; long (*all)[1UL << 40]; long (*few)[3];",
            "gcc -g -c");
    EXPECT_EQ(sh("symtype encode a.o -o a.btf; symtype type a.btf named all few"),
              "huge *named;\nlong int (*all)[];\nlong int (*few)[3];\n");
}

TEST_F(Corners, PaholeSwitchesThatTurnOnEverything) {
    compile("k.c", "float ratio = 1;", "gcc -g -c");
    for (const std::string flag : {"--btf_gen_all", "--btf_features_strict=all"}) {
        const std::string dump =
            sh("symtype-pahole --btf_encode_detached=k.btf " + flag + " k.o && symtype dump k.btf");
        EXPECT_THAT(dump, HasSubstr("FLOAT 'float'"));
        EXPECT_THAT(dump, HasSubstr("VAR 'ratio'"));
    }
}

}  // namespace
}  // namespace symtype::test
