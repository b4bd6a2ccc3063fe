#include "diff/diff_workspace.h"

namespace symtype::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Changes = DiffWorkspace;

TEST_F(Changes, AreBlamedOnTheirRootCauseWithAPathAndACount) {
    build(R"(
        struct inner { int a;
        #ifdef NEW
            long added;
        #endif
            int b, c, d; };
        typedef struct inner inner_t;
        struct middle { inner_t pair[2]; int after; };
        struct outer { char first; struct middle middle; struct outer *next; };
        struct ops { int (*visit)(int, struct outer *); };
        int attach(int flags, const struct ops *ops) {}
        struct ops *lookup(void) {}
        int unrelated(int x) {})");
    EXPECT_EQ(diff(), R"(Changed types (1)

struct inner: breaking, affects 2 symbols
  via attach(ops) -> struct ops.visit -> struct outer.middle -> struct middle.pair -> typedef inner_t -> struct inner
  ! size 16 -> 32
  ! added long int added at 8
  ! 3 members shifted by +12 bytes: b to d
  ! also changes the layout of struct middle, struct outer

1 breaking, 0 compatible, 0 unknown; compared the types of 3 exported symbols.
)");
    EXPECT_EQ(json("old new", "[found['inner'][key] for key in ('impact', 'affected_symbols', 'knock_on')]"),
              "['breaking', 2, ['struct middle', 'struct outer']]");
    EXPECT_EQ(json("old new", "found['inner']['changes'][1]['new']"),
              "{'name': 'added', 'type': 'long int', 'bit_offset': 64, 'bit_size': 64, 'bit_field': False}");
}

TEST_F(Changes, OfLayoutWithoutAnotherCauseAreTheTypesOwn) {
    build("struct in { char c; int i; }; struct out { char x; int y; struct in in; } v;",
          "struct in { char c; int i, j; }; struct __attribute__((packed)) out { char x; int y; struct in "
          "in; } v;");
    EXPECT_THAT(diff(),
                AllOf(HasSubstr("struct out: breaking"), HasSubstr("y shifted by -3 bytes"),
                      HasSubstr("in: size 8 -> 12, from a change in struct in"), Not(HasSubstr("also"))));
}

TEST_F(Changes, InMembersComeWithHints) {
    build(R"(struct hole { char a; long b; } hole; struct renamed { int count; char c; } renamed;
             struct wrapped { int x, y; long z; } wrapped; struct grouped { int x, y; } grouped;
             struct point { int x, y; }; struct unwrapped { struct point at; } unwrapped;
             struct flags { unsigned a : 1, b : 2, c : 3; unsigned char d : 1; } flags;
             typedef struct { struct { int deep; } named; } anonymous_t; anonymous_t anonymous;)",
          R"(struct hole { char a; short fits; long b; } hole; struct renamed { int total; char c; } renamed;
             struct point { int x, y; }; struct wrapped { struct point at; long z; } wrapped;
             struct grouped { union { struct { int x, y; }; }; } grouped; struct unwrapped { int x, y; } unwrapped;
             struct flags { unsigned a : 2, b : 2, c : 3; unsigned d : 1; } flags;
             typedef struct { struct { unsigned deep; } named; } anonymous_t; anonymous_t anonymous;)");
    EXPECT_THAT(diff(),
                AllOf(HasSubstr("struct hole: compatible"), HasSubstr("struct renamed: compatible"),
                      HasSubstr("count probably renamed to total"), HasSubstr("struct wrapped: compatible"),
                      HasSubstr("y moved into a nested struct, as at.y: still at 4"),
                      Not(HasSubstr("grouped")), HasSubstr("struct unwrapped: compatible"),
                      HasSubstr("at.y moved out of its struct: still at 4"),
                      HasSubstr("! a: width 1 -> 2 bits\n  ! 2 members shifted by +1 bit: b to c\n"
                                "    d: unsigned char -> unsigned int"),
                      HasSubstr("struct {...} of anonymous_t.named: breaking")));
}

TEST_F(Changes, InEnumsAreFolded) {
    build("enum e { A = -2, B, C, D, E = 10 } v;", "enum e { A = -2, FIRST, B, C, D, LAST = 10 } v;");
    EXPECT_THAT(diff(), HasSubstr("    added FIRST = -1\n  ! 3 enumerators shifted by +1: B to D\n"
                                  "    E probably renamed to LAST\n"));
}

TEST_F(Changes, OfTypeAreClassedByWhatOldCodeWouldDo) {
    build(R"(struct a { int x; }; struct b { char y; }; enum e { E }; struct was { int z; }; typedef int i32;
             struct a keep_a; struct b keep_b; i32 keep; typedef struct { int q; } old_t;
             void spelled(int v) {} void qualified(char *v) {} void widened(int v) {} void sign(int v) {}
             void alike(long v) {} void generic(void *v) {} void other(struct a *v) {} void counted(int v) {}
             void copy(int v) {} void renamed(struct was *v, old_t *w) {} void swapped(int from, int to) {}
             void inserted(int a, char *b) {} int frozen; int threaded; void becomes(void) {})",
          R"(struct a { int x; }; struct b { char y; }; enum e { E }; struct is { int z; }; typedef int i32;
             struct a keep_a; struct b keep_b; i32 keep; typedef struct { int q; } new_t;
             void spelled(i32 v) {} void qualified(const char *v) {} void widened(long v) {} void sign(unsigned v) {}
             void alike(long long v) {} void generic(struct a *v) {} void other(struct b *v) {} void counted(enum e v) {}
             void copy(const int w) {} void renamed(struct is *v, new_t *w) {} void swapped(int to, int from) {}
             void inserted(int a, long n, char *b) {} const int frozen; __thread int threaded; int becomes;)");
    const auto names = [&](std::string_view impact) {
        return json("old new",
                    fmt::format("*sorted(n for n in found if found[n]['impact'] == '{}')", impact));
    };
    EXPECT_EQ(names("breaking"), "becomes frozen inserted other sign swapped threaded widened");
    EXPECT_EQ(names("compatible"), "alike counted generic old_t qualified spelled was");
    EXPECT_THAT(diff(),
                AllOf(HasSubstr("inserted: breaking\n  ! parameter 2 added: long int n\n\n"),
                      HasSubstr("parameter 1 (from) is now parameter 2"), HasSubstr("renamed to is")));
}

TEST_F(Changes, ThatMoveAValueToOtherRegistersAreBreaking) {
    build(R"(
        #ifdef NEW
        #define ADD(member) member;
        #else
        #define ADD(member)
        #endif
        struct hole { float a; ADD(int n) double b; }; void take(struct hole v) {}
        typedef union { double d; ADD(long l) } result_t; result_t give(void) {}
        union inner { float f; ADD(int i) }; struct outer { union inner in[2]; }; void (*callback)(struct outer);
        union quad { double d[4]; ADD(char c) }; void wide(union quad v) {}
        union mixed { double d; long l; ADD(int i) }; void same(union mixed v) {}
        struct pointed { float a; ADD(int n) double b; }; void point(struct pointed *p) {}
        struct large { float a; ADD(int n) double b, c; }; void copy(struct large v) {})");
    const auto names = [&](std::string_view options, std::string_view impact) {
        return json(fmt::format("old new {}", options),
                    fmt::format("*sorted(n for n in found if found[n]['impact'] == '{}')", impact));
    };
    EXPECT_EQ(names("", "breaking"), "hole outer quad result_t");
    EXPECT_EQ(names("", "compatible"), "inner large mixed pointed");
    EXPECT_EQ(names("--ignore hole --ignore '*_t'", "breaking"), "outer quad");
}

TEST_F(Changes, ThatMoveNothingMayStillBreak) {
    build(
        R"(enum e { A, B, C }; struct gains { enum e x : 2; } gains; enum k { K }; struct to_int { enum k x : 2; } i;
             struct to_unsigned { enum k x : 2; } u; typedef int T; T frozen = 1; typedef void V; void handle(V *p) {}
             enum __attribute__((packed)) small { X, Y, Z }; void truth(enum small v) {} void slid(int a, int b) {}
             void respelled(int a, int b) {})",
        R"(enum e { N = -1, A, B, C }; struct gains { enum e x : 2; } gains; struct to_int { int x : 2; } i;
             struct to_unsigned { unsigned x : 2; } u; typedef const int T; T frozen = 1; void handle(int *p) {}
             void truth(_Bool v) {} void slid(int b, int c) {} void respelled(int c, int b) {})");
    EXPECT_EQ(json("old new", "*sorted(n for n in found if found[n]['impact'] == 'breaking')"),
              "frozen gains slid to_int truth");
    EXPECT_THAT(diff(),
                AllOf(HasSubstr("! was unsigned in bit-field x, is now signed"),
                      HasSubstr("! parameter 1 removed: int a\n  ! parameter 2 (b) is now parameter 1\n"
                                "  ! parameter 2 added: int c\n"),
                      HasSubstr("handle: compatible")));

    build("struct B { long b; }; struct Tail : B { int a; } t; struct Hole : B { int a; long z; } h;",
          "struct B { long b; }; struct Tail : B { int a, n; } t; struct Hole : B { int a, n; long z; } h;",
          "g++ -g -c");
    EXPECT_THAT(diff(), AllOf(HasSubstr("struct Tail: breaking"), HasSubstr("struct Hole: compatible")));
}

TEST_F(Changes, InABaseTypeOrABaseClassAreReportedOnce) {
    sh("echo 'void f(char *a) {} char g(char b) {}' >c.c; gcc -g -c c.c -o old; gcc -g -c -funsigned-char "
       "c.c -o new");
    EXPECT_THAT(diff(), AllOf(HasSubstr("char: breaking, affects 2 symbols"),
                              HasSubstr("was signed, is now unsigned"), Not(HasSubstr("Changed symbols"))));
    build("struct Base { int a; }; struct Derived : Base { int b; } v;",
          "struct Base { int a, more; }; struct Derived : Base { int b; } v;", "g++ -g -c");
    EXPECT_THAT(diff(), AllOf(HasSubstr("Changed types (1)"),
                              HasSubstr("also changes the layout of struct Derived")));
}

TEST_F(Changes, AreToldFromLostInformation) {
    build("struct s { int a; }; void f(struct s *p) {} int g(int x) {}",
          R"(struct s; void f(struct s *p) {} __asm__(".text; .globl g; .type g, @function; g: nop");)");
    EXPECT_THAT(sh("symtype diff old new"),
                AllOf(HasSubstr("? struct s: only the old file has its definition; affects 1 symbol"),
                      HasSubstr("? g: only the old file has its type"),
                      HasSubstr("0 breaking, 0 compatible, 2 unknown")));
    EXPECT_THAT(diff("new old --fail-on unknown"), HasSubstr("only the new file has its definition"));
}

TEST_F(Changes, OfSizeAreSeenWhereTheTypeHasNone) {
    build(
        "static int late[]; int *p = late; static int late[] = {1, 2}; struct { int n, more[]; } flexible = "
        "{1, {2}};",
        "static int late[2]; int *p = late; struct { int n, more[]; } flexible = {1, {2, 3}};");
    EXPECT_THAT(diff("old new --all"),
                AllOf(HasSubstr("flexible: breaking\n  ! size 8 -> 12"), Not(HasSubstr("late"))));
}

TEST_F(Changes, DecideTheExitStatus) {
    build("int kept;", "int kept, added;");
    EXPECT_EQ(sh("symtype diff old old"), "");
    EXPECT_THAT(diff(), HasSubstr("Added (1)\n    int added\n"));
    EXPECT_THAT(sh("symtype diff old new --fail-on breaking"), HasSubstr("int added"));
    EXPECT_THAT(sh("symtype diff old new --breaking"), Not(HasSubstr("int added")));
    EXPECT_THAT(diff("new old --breaking"), HasSubstr("Removed (1)\n  ! int added\n"));
}

TEST_F(Changes, AreNotMadeUpBetweenCompilersAndFormats) {
    for (const std::string_view suffix : {"c", "cpp"}) {
        sh(
            fmt::format("cp {0}.{1} .; gcc -w -g -femit-class-debug-always -c dialects.{1} -o gcc; clang-19 "
                        "-w -g -fstandalone-debug "
                        "-c dialects.{1} -o clang;"
                        "symtype encode gcc -o btf; symtype encode clang --format ctf -o ctf 2>/dev/null",
                        source_path("tests/diff/data/dialects"), suffix));
        for (const std::string_view files : {"gcc clang", "clang btf", "btf ctf", "ctf gcc"})
            EXPECT_EQ(run(fmt::format("symtype diff {} 2>&1", files)).out, "") << suffix << ": " << files;
    }
    sh("gcc -w -gctf -c dialects.c -o gctf; clang-19 -w -g -c dialects.c -o clang");
    EXPECT_EQ(run("symtype diff clang gctf 2>&1").out, "");
    EXPECT_EQ(sh("gcc -w -gbtf -c dialects.c -o gbtf; symtype diff clang gbtf --ignore alias"), "");
}

TEST_F(Changes, AreNotMadeUpByCtfForLocalTypesOfOneTag) {
    // The guards differ only in a pointee, and the holders only in their guard.
    build(R"(template <class T> void use() {
                 struct guard { T *p; void drop() {} }; struct holder { guard *g; void drop() {} };
                 guard{}.drop(); holder{}.drop(); }
             template void use<char>(); template void use<float>();)",
          {}, "g++ -g -c");
    sh("symtype encode old -o btf; symtype encode old --format ctf -o ctf");
    EXPECT_EQ(sh("symtype diff btf ctf"), "");
}

TEST_F(Changes, ThatOnlyDwarfShowsAreSeenInDwarf) {
    build("int counter; typedef int four[4]; four *p;",
          "_Atomic int counter; typedef int four __attribute__((vector_size(16))); four *p;");
    EXPECT_THAT(diff(), AllOf(HasSubstr("type int -> _Atomic int"), HasSubstr("typedef four: breaking")));
    EXPECT_EQ(sh("symtype encode new -o new.btf; symtype diff old new.btf"), "");
}

}  // namespace
}  // namespace symtype::test
