// The query commands, on CTF from each linker and on raw files.
#include <fmt/format.h>

#include "ctf_workspace.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;

struct Producer {
    const char* name;
    const char* command;
};

class CtfQueries : public CtfWorkspace, public testing::WithParamInterface<Producer> {
protected:
    void SetUp() override {
        const std::string common = "struct node { struct node* next; unsigned flags : 3; char tag[2][3]; };";
        objects({common + "struct s { int i; } one; struct holder { int n; struct node in; } holder;"
                          "int walk(struct node* from, ...) { return 0; }",
                 common + "struct s { char c[3]; } two; struct node* head;",
                 "struct s { char c[3]; } three;"});
        sh(GetParam().command);
    }
};

TEST_P(CtfQueries, AllCommandsAnswer) {
    EXPECT_EQ(sh("symtype type file walk two head"),
              "int walk(struct node *, ...);\nstruct s two;\nstruct node *head;\n");
    EXPECT_THAT(sh("symtype type file one --json"), HasSubstr("\"CTF\""));
    EXPECT_EQ(sh("symtype type file --all | grep -c ';'"), "6\n");
    EXPECT_THAT(sh("symtype layout file holder --at 21"), HasSubstr("in.tag[1][1]"));
    EXPECT_EQ(sh("symtype layout file 'struct s' | grep -c 'char c.3.'"), "1\n");
    EXPECT_THAT(sh("symtype find file --contains node"), HasSubstr("holder"));
    EXPECT_THAT(sh("symtype find file --takes node"), HasSubstr("walk"));
    EXPECT_THAT(sh("symtype verify file"), HasSubstr("valid CTF"));
    EXPECT_THAT(sh("symtype dump file"), HasSubstr("'holder'"));
    sh("symtype dump file --format json | python3 -m json.tool; symtype dump file node --format dot");
    sh("symtype dump file --format c > all.h");
    compile("use.c", "#include \"all.h\"\n_Static_assert(sizeof(struct holder) == 24, \"\");",
            "gcc -fsyntax-only");
    EXPECT_TRUE(failed_with(run("symtype type file wlak"), 1, {"walk"}));
}

INSTANTIATE_TEST_SUITE_P(
    , CtfQueries,
    testing::Values(Producer{"GnuLd", "ld -shared ?.o -o file"},
                    Producer{"Gold", "ld.gold -shared ?.o -o file"},
                    Producer{
                        "OursStripped",
                        "ld -shared ?.o -o file; symtype encode ?.o --format ctf --into file; strip file"},
                    Producer{"OursRaw", "symtype encode ?.o --format ctf -o file"}),
    kByName);

using CtfConflicts = CtfWorkspace;

TEST_F(CtfConflicts, DiffFollowsAPointerToEachUnitsOwnStruct) {
    const std::string other = "struct s { int a; }; int fa(struct s* p) { return p->a; }";
    for (const char* compiler : {"gcc -gctf", "gcc -g"}) {
        library({other, "struct s { long b; }; int fb(struct s* p) { return p->b; }"}, compiler);
        sh("mv lib.so old.so");
        library({other, "struct s { long x, b; }; int fb(struct s* p) { return p->b; }"}, compiler);
        const Outcome outcome = run("symtype diff old.so lib.so --breaking");
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("size 8 -> 16"), HasSubstr("fb("),
                                                testing::Not(HasSubstr("fa("))));
        EXPECT_EQ(sh("symtype diff lib.so lib.so"), "");
    }
}

TEST_F(CtfConflicts, StaticsThatDifferOnlyBehindAPointerAreBothListed) {
    const std::string code =
        "static __attribute__((used)) int f(struct s* p) { return p->a; }"
        "static __attribute__((used)) int g(int n) { return n; }";
    objects({"struct s { int a; };" + code, "struct s { long a, b; };" + code}, "gcc -g");
    sh("symtype encode a.o b.o --format ctf -o file");
    EXPECT_EQ(sh("symtype type file f | wc -l; symtype type file g | wc -l"), "2\n1\n");
}

using CtfVerify = CtfWorkspace;

TEST_F(CtfVerify, FindsTablesOfAnotherFileAndBrokenTypes) {
    library({"double a[4], b[4];"});
    compile("other.c", "int a, b;", "gcc -shared -nostdlib -o other.so");
    sh("objcopy --dump-section .ctf=lib.ctf lib.so; objcopy --add-section .ctf=lib.ctf other.so");
    const Outcome other = run("symtype verify other.so");
    EXPECT_EQ(other.status, 1);
    EXPECT_THAT(other.out, HasSubstr("has 4 bytes, but its type has 32"));

    // A header, and a typedef of itself.
    write("loop.s",
          ".short 0xdff2; .byte 4, 2; .long 0,0,0, 0,0,0,0,0,0,0, 12, 3; .long 1, 10 << 26, 1; .asciz \"\", "
          "\"t\"\n");
    sh("as loop.s -o loop.o; objcopy -O binary -j .text loop.o loop.ctf; head -c 60 loop.ctf > short.ctf");
    EXPECT_THAT(run("symtype verify loop.ctf").out, HasSubstr("type 0x1: it is defined in terms of itself"));
    EXPECT_EQ(run("symtype verify short.ctf").status, 1);
    EXPECT_TRUE(failed_with(run("symtype dump short.ctf"), 2, {"short.ctf", "truncated"}));
    write("sun.ctf", "\xf1\xcf\x02");
    EXPECT_TRUE(failed_with(run("symtype verify sun.ctf"), 2, {"illumos"}));
}

}  // namespace
}  // namespace symtype::test
