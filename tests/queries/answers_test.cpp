// The same questions have the same answers, whichever compiler and format the types came from.

#include <fmt/format.h>

#include "harness/workspace.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kSource = R"(
    struct common { short family; int port; };
    typedef struct common common_t;
    struct sock { char state; common_t common; struct sock *peer; };
    struct tcp { int window; union { struct sock socks[2]; char raw[50]; }; unsigned a : 3, b : 7; struct sock *tail[]; };
    typedef struct { struct tcp *owners[3]; } table_t;
    struct opaque;
    struct sock first = {1};
    int (*const handlers[2])(struct opaque *, ...) = {0};
    struct sock *accept(const struct sock *listener, int flags) { return listener->peer + flags; }
    void drain(struct sock **queue, table_t table) {}
    char (*rows(void))[4] { return 0; }
)";

struct Input {
    const char* name;
    const char* compiler;
    const char* finish;
};

class Answers : public WorkspaceWith<Input> {
protected:
    void SetUp() override {
        compile("a.c", kSource, std::string(GetParam().compiler) + " -g -c -o a.o");
        sh(GetParam().finish);
    }
};

TEST_P(Answers, Type) {
    EXPECT_EQ(sh("symtype type in accept handlers rows first"),
              "struct sock *accept(const struct sock *listener, int flags);\n"
              "int (*const handlers[2])(struct opaque *, ...);\n"
              "char (*rows(void))[4];\n"
              "struct sock first;\n");
    EXPECT_EQ(sh("symtype type in --all | wc -l"), "5\n");
    EXPECT_TRUE(failed_with(run("symtype type in acecpt"), 1, {"'acecpt'", "did you mean accept?"}));
}

TEST_P(Answers, Layout) {
    EXPECT_EQ(
        sh("symtype layout in 'struct sock' --nested --cache-line 16 --picture | sed 's/short int/short/'"),
        "struct sock: 24 bytes, 2 cache lines, 3 members, 2 holes (7 bytes)\n"
        "  offset    size\n"
        "       0       1  char state\n"
        "       1       3  /* hole */\n"
        "       4       8  common_t common\n"
        "       4       2    short family\n"
        "       6       2    /* hole */\n"
        "       8       4    int port\n"
        "      12       4  /* hole */\n"
        "                  -- cache line 1, from 16\n"
        "      16       8  struct sock *peer\n"
        "\n"
        "       0  #...==.. ####.... ========\n"
        "          # and = members, . unused bytes\n");
    EXPECT_EQ(sh("symtype layout in tcp --at 41; symtype layout in struct tcp --at 0x40; symtype layout in "
                 "tcp --at 90"),
              "socks[1].common.port+1: int, 4 bytes at 40\nraw[33]: char, 1 byte at 41\n"
              "a: unsigned int, 3 bits at 64\nb: unsigned int, 7 bits at 64:3\n"
              "tail[2]+2: struct sock *, 8 bytes at 88\n");
    EXPECT_EQ(sh("symtype layout in sock --at 6"), "hole in common, 2 bytes at 6\n");
    EXPECT_TRUE(failed_with(run("symtype layout in sock --at 24"), 1, {"outside struct sock", "24 bytes"}));
    EXPECT_TRUE(failed_with(run("symtype layout in opaque"), 1, {"only declared"}));
    EXPECT_TRUE(failed_with(run("symtype layout in 'union sock'"), 1, {"did you mean struct sock?"}));
    EXPECT_TRUE(failed_with(run("symtype layout in sock --at 1x"), 2, {"'1x'"}));
}

TEST_P(Answers, Find) {
    EXPECT_EQ(sh("symtype find in --contains common"),
              "struct sock first: common at 4\nstruct sock: common at 4\nstruct tcp: socks[].common at 12\n");
    EXPECT_EQ(sh("symtype find in --points-to sock; symtype find in --points-to 'struct tcp'"),
              "struct sock: peer at 16\nstruct tcp: tail[] at 72\ntable_t: owners[] at 0\n");
    EXPECT_EQ(sh("symtype find in --takes sock | wc -l; symtype find in --takes 'sock * *'"),
              "2\nvoid drain(struct sock **queue, table_t table);\n");
    EXPECT_EQ(sh("symtype find in --returns sock"),
              "struct sock *accept(const struct sock *listener, int flags);\n");
    EXPECT_EQ(sh("symtype find in --contains 'signed short int' | wc -l"), "4\n");
    EXPECT_EQ(run("symtype find in --returns tcp").status, 1);
}

TEST_P(Answers, DumpOfNamedTypes) {
    const std::string header =
        sh("symtype dump in drain --format c | tee a.h; gcc -Werror -fsyntax-only a.h");
    EXPECT_THAT(header, HasSubstr("extern void drain(struct sock **queue, table_t table);"));
    EXPECT_THAT(header, Not(HasSubstr("struct common")));
    const std::string graph = sh("symtype dump in sock --format dot");
    EXPECT_THAT(graph, testing::AllOf(HasSubstr(">16: struct sock *peer<"), HasSubstr(">struct common<"),
                                      HasSubstr("[style=dashed]"), Not(HasSubstr("port;"))));
    EXPECT_EQ(sh(R"(symtype dump in common --json | python3 -c '
import json, sys
types = {t["id"]: t for t in json.load(sys.stdin)["types"]}
record, = [t for t in types.values() if t["kind"] == "struct"]
print(len(types), record["size"], [(m["name"], m["bit_offset"], types[m["type"]]["size"]) for m in record["members"]])')"),
              "3 8 [('family', 0, 2), ('port', 32, 4)]\n");
}

INSTANTIATE_TEST_SUITE_P(
    Formats, Answers,
    testing::Values(Input{"GccDwarf", "gcc", "mv a.o in"},
                    Input{"BigEndianDwarf", "clang-19 --target=s390x-linux-gnu", "mv a.o in"},
                    Input{"RawBtf", "gcc", "symtype encode a.o -o in"},
                    Input{"BigEndianBtf", "clang-19 --target=s390x-linux-gnu", "symtype encode a.o -o in"},
                    Input{"Archive", "gcc", "ar rc in a.o"}),
    kByName);

using Symbols = Workspace;

TEST_F(Symbols, ListsEveryStaticOfAName) {
    write("a.c",
          "static int count = 1; static int get(int x) { return x + count; } int a(void) { return get(1); }");
    write(
        "b.c",
        "static char count[3]; static char get(void) { return count[1]; } int main(void) { return get(); }");
    write("c.s",
          ".globl bare\n.type bare,@function\nbare: ret\n.size bare,1\n.section .note.GNU-stack,\"\"\n");
    sh("gcc -g -no-pie a.c b.c c.s -o p; cp p q; symtype encode p --into q; objcopy -g --keep-file-symbols "
       "q");
    const auto ask = [&](std::string_view what) {
        return sh(fmt::format("symtype type {} | sed 's/0x[0-9a-f]*/X/'", what));
    };
    EXPECT_EQ(ask("p get"), "int get(int x); /* X, a.c */\nchar get(void); /* X, b.c */\n");
    EXPECT_EQ(ask("q count"), "int count; /* X, a.c */\nchar count[3]; /* X, b.c */\n");
    // BTF has no address for a function, so it must not guess which is which.
    EXPECT_EQ(ask("q get"),
              "/* get: unknown type */ /* X, a.c */\n/* get: unknown type */ /* X, b.c */\nint get(int "
              "x);\nchar get(void);\n");
    EXPECT_EQ(ask("p $(printf 0x%x $((0x$(nm p | sed -n 's/ b count//p') + 2)))"),
              "char count[3]; /* X, b.c */\n");
    const Outcome bare = run("symtype type p bare");
    EXPECT_EQ(bare.status, 1);
    EXPECT_EQ(bare.out, "/* bare: unknown type */\n");
    EXPECT_THAT(sh("symtype type p count --json"),
                HasSubstr(R"("size":3,"section":".bss","binding":"local")"));
}

TEST_F(Symbols, KnowsQualifiedNames) {
    compile("a.cpp",
            "namespace net { int send(int n) { return n; } long send(long n) { return n; } } int send;",
            "g++ -g -c -o a.o");
    EXPECT_EQ(sh("symtype type a.o net::send"),
              "int _ZN3net4sendEi(int n);\nlong int _ZN3net4sendEl(long int n);\n");
}

TEST_F(Symbols, TheFirstLayoutIsWholeAndEndsTheReading) {
    write("a.cpp", "struct base { virtual ~base(); }; struct job : base { int id; } one;");
    write("b.cpp", "struct base { virtual ~base(); }; base::~base() {} struct cell { char a; } two;");
    write("c.cpp", "struct cell { long a; } three;");
    sh("g++ -g -shared -fPIC a.cpp b.cpp c.cpp -o lib.so");
    EXPECT_EQ(sh("symtype layout lib.so job --first --nested"), sh("symtype layout lib.so job --nested"));
    EXPECT_THAT(sh("symtype layout lib.so cell"), HasSubstr("long int a"));
    // With the last unit's entries spoilt, only a reading that stops early can succeed.
    sh(R"(objcopy --dump-section .debug_info=info lib.so
          printf '\177%.0s' {1..40} | dd of=info bs=1 seek=$(($(stat -c %s info) - 40)) conv=notrunc status=none
          objcopy --update-section .debug_info=info lib.so)");
    EXPECT_EQ(run("symtype layout lib.so cell").status, 2);
    EXPECT_THAT(sh("symtype layout lib.so cell --first"), testing::StartsWith("struct cell: 1 byte"));
}

TEST_F(Symbols, TheFirstLayoutMayBeInAUnitThatOthersReferTo) {
    compile("a.cpp", "struct Key { char g; } k; struct In { int i; }; struct Out { In in; } o; int main() {}",
            "clang++-19 -g -gdwarf-5 -fdebug-types-section -o p");
    EXPECT_THAT(sh("symtype layout p In --first"), testing::StartsWith("struct In: 4 bytes"));
}

TEST_F(Symbols, LayoutsAreFoundHoweverTheirNameIsStored) {
    // A linker keeps `entry` as the tail of another string, and gcc writes `key` in place.
    write("a.c", "struct list_entry { long a; } one; typedef struct hidden handle; handle *opaque;");
    write("b.c", "struct entry { char b; } two; struct hidden { short c; } three;");
    write("c.c", "struct key { int d; } four; void f(void) { struct entry { int e; } five; }");
    for (const char* compiler : {"gcc", "clang-19"}) {
        sh(fmt::format("{} -g -shared -fPIC a.c b.c c.c -o lib.so", compiler));
        EXPECT_EQ(
            sh("for name in entry key handle; do symtype layout lib.so $name; done | grep -o '.* bytes\\?,'"),
            "struct entry: 1 byte,\nstruct entry: 4 bytes,\nstruct key: 4 bytes,\nhandle: 2 bytes,\n");
    }
}

TEST_F(Symbols, ManyInOneCallGetWhatEachGetsAlone) {
    write("a.c", R"(static int twin(int a) { return a; } int (*use_a)(int) = twin; int counter = 1;
                    __attribute__((cold)) void fail(void); long wide[2];
                    int split(int n) { if (n > 5) { fail(); fail(); return 3; } return n; }
                    asm(".globl bare, label; .text; bare: ret; .data; label: ");)");
    write("b.c", "static char twin(char b) { return b; } char (*use_b)(char) = twin;");
    sh("gcc -g -O2 -shared -fPIC a.c b.c -o lib.so");
    const std::string words =
        "twin counter bare nothing split label wide counter $(nm lib.so | awk '/split.cold/ { print $1 }')";
    const Outcome together = run("symtype type lib.so " + words);
    EXPECT_EQ(together.status, 1);
    EXPECT_THAT(together.out, HasSubstr("int split.cold(int n);"));
    EXPECT_EQ(together.out, sh("for word in " + words + "; do symtype type lib.so $word || :; done"));
}

TEST_F(Symbols, KnowsRustsPaths) {
    compile("a.c", R"(int f(int n) asm("_ZN3net4send17h0123456789abcdefE"); int f(int n) { return n; })",
            "gcc -g -c -o a.o");
    EXPECT_EQ(sh("symtype type a.o net::send"), "int _ZN3net4send17h0123456789abcdefE(int n);\n");
}

TEST_F(Symbols, ATypeThatBtfLacksIsSoughtInDwarfUnderAnySpelling) {
    compile("a.c", "struct only { unsigned long long x; } variable; struct ab { _Bool y; } other;",
            "gcc -g -shared -fPIC -o a.so");
    compile("b.c", "struct known { int z; } third;", "gcc -g -c");
    sh("symtype encode b.o --into a.so");
    EXPECT_EQ(sh("symtype find a.so --contains 'unsigned long long' | head -1"), "struct only: x at 0\n");
    EXPECT_EQ(sh("symtype find a.so --contains bool | head -1"), "struct ab: y at 0\n");
    EXPECT_THAT(sh("symtype layout a.so ab; symtype layout a.so only"), HasSubstr("struct only: 8 bytes"));
    EXPECT_TRUE(failed_with(run("symtype layout a.so knwon"), 1, {"did you mean known?"}));
}

TEST_F(Symbols, ALayoutIsShownOnce) {
    write("a.c",
          "struct far { int x; }; struct in { int a; }; struct box { struct far *p; struct in i; } one;");
    write("b.c",
          "struct far { char x; }; struct in { int b; }; struct box { struct far *p; struct in i; } two;");
    write("c.c",
          "struct far { long x; }; struct in { int b; }; struct box { struct far *p; struct in i; } three;");
    sh("gcc -g -shared -fPIC a.c b.c c.c -o lib.so; symtype encode lib.so -o lib.btf");
    for (const char* file : {"lib.so", "lib.btf"}) {
        const auto count = [&](const char* options) {
            return sh(fmt::format("symtype layout {} box {} | grep -c '^struct box'", file, options));
        };
        EXPECT_EQ(count(""), "1\n");
        EXPECT_EQ(count("--nested"), "2\n");
        EXPECT_EQ(count("--at 8"), "2\n");
    }
}

TEST_F(Symbols, GoesOnToDwarfForWhatBtfLacks) {
    compile("a.c", "struct only { int x; } variable; __thread short local; int f(void) { return 0; }",
            "gcc -g -shared -fPIC -o a.so");
    compile("b.c", "struct only *p; int f(void) { return 0; }", "gcc -g -c");
    sh("symtype encode b.o --into a.so; objcopy --only-keep-debug a.so a.debug; strip -K none "
       "--keep-section=.BTF a.so;"
       "objcopy --add-gnu-debuglink=a.debug a.so");
    EXPECT_EQ(sh("symtype type a.so f variable local --json | grep -o 'BTF\\|DWARF' | xargs"),
              "BTF DWARF DWARF\n");
    EXPECT_THAT(sh("symtype layout a.so only"), HasSubstr("struct only: 4 bytes"));
    EXPECT_THAT(sh("symtype dump a.so only --format c"), HasSubstr("struct only {"));
    EXPECT_EQ(run("rm a.debug; symtype type a.so variable").out, "/* variable: unknown type */\n");
}

TEST_F(Symbols, DwarfOverrulesBtfsPlaceholderForAssembly) {
    write("a.c", "void idle(void) {} int main(void) { return 0; }");
    write("b.s",
          ".globl copy\n.type copy,@function\ncopy: ret\n.size copy,1\n.section .note.GNU-stack,\"\"\n");
    compile("c.c", "void idle(void) {} void copy(void) {}", "gcc -g -c");
    sh("gcc -g a.c b.s -o p; symtype encode c.o --into p");
    EXPECT_EQ(run("symtype type p idle copy").out, "void idle(void);\n/* copy: unknown type */\n");
    EXPECT_EQ(sh("objcopy -g p; symtype type p idle"), "void idle(void);\n");
}

TEST_F(Symbols, ALinkersAliasNamesTheVariableAtItsAddress) {
    write("a.ld", "ticks = wide; half = wide + 2;");
    compile("a.c", "int wide = 1; int main(void) { return 0; }", "gcc -g a.ld -o p");
    const Outcome outcome = run("symtype type p ticks half");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out,
              "/* ticks: unknown type; at the address of int wide */\n/* half: unknown type */\n");
}

TEST_F(Symbols, BareBtfDoesNotDenyThatANameExists) {
    compile("a.c", "int one;", "gcc -g -c");
    sh("symtype encode a.o -o a.btf");
    EXPECT_TRUE(failed_with(run("symtype type a.btf other"), 1, {"'other' in its BTF", "with DWARF"}));
    EXPECT_THAT(run("symtype type a.o other").err, Not(HasSubstr("BTF")));
}

TEST_F(Symbols, EachVersionHasItsOwnType) {
    write("map", "V1 { }; V2 { } V1;");
    compile("a.c", R"(__attribute__((symver("f@V1"))) int old(int x) { return x; }
                      __attribute__((symver("f@@V2"))) char new(void) { return 0; })",
            "gcc -g -shared -fPIC -Wl,--version-script=map -o a.so");
    EXPECT_EQ(sh("symtype type a.so f | sed 's/0x[0-9a-f]*/X/' | sort"),
              "char f(void); /* X, f@@V2, a.c */\nint f(int x); /* X, f@V1, a.c */\n");
    EXPECT_EQ(sh("symtype type a.so f@V1 | cut -d';' -f1"), "int f(int x)\n");
    EXPECT_EQ(sh("symtype type a.so f@V2 f@@V2 | cut -d';' -f1"), "char f(void)\nchar f(void)\n");
    EXPECT_EQ(run("symtype type a.so f@@V1").status, 1);
}

TEST_F(Symbols, AVersionScriptsVersionsAreFound) {
    write("v.map", "V1 { global: g; local: *; };");
    compile("a.c", "short g;", "gcc -g -shared -fPIC -Wl,--version-script=v.map -o a.so");
    sh("cp a.so b.so; symtype encode b.so --format ctf --into b.so; strip b.so");
    for (const char* file : {"a.so", "b.so"}) {
        EXPECT_EQ(sh(fmt::format("symtype type {} g@V1 g@@V1", file)), "short int g;\nshort int g;\n");
        EXPECT_EQ(run(fmt::format("symtype type {} g@V2", file)).status, 1);
    }
}

TEST_F(Symbols, AColdPartHasItsFunctionsType) {
    compile("a.c", "void abort(void); int main(int n, char **v) { if (n > 5) abort(); return 0; }",
            "gcc -g -O2 -o p");
    EXPECT_EQ(sh("symtype type p $(nm p | sed -n 's/ t main.cold//p')"), "int main.cold(int n, char **v);\n");
}

using Terminal = Workspace;

TEST_F(Terminal, GetsColourAndAPictureButAPipeDoesNot) {
    compile("a.c", "struct s { char a; int b; } v;", "gcc -g -c");
    const std::string on_terminal =
        "TERM=xterm python3 -c 'import pty; pty.spawn([\"symtype\", \"layout\", \"a.o\", \"s\"])' </dev/null";
    EXPECT_THAT(sh("NO_COLOR= " + on_terminal), HasSubstr("\x1b[31m/* hole */"));
    EXPECT_THAT(sh("NO_COLOR=1 " + on_terminal),
                testing::AllOf(HasSubstr("#...===="), Not(HasSubstr("\x1b"))));
    EXPECT_THAT(sh("symtype layout a.o s"), testing::AllOf(Not(HasSubstr("#")), Not(HasSubstr("\x1b"))));
}

TEST_F(Terminal, AClosedPipeIsQuietAndAFullDiskIsNot) {
    sh("for i in $(seq 9000); do echo \"int variable$i;\"; done >a.c; gcc -g -c a.c");
    EXPECT_EQ(run("trap '' PIPE; symtype dump a.o | head -1").err, "");
    EXPECT_TRUE(failed_with(run("symtype dump a.o >/dev/full"), 2, {"standard output"}));
}

TEST_F(Terminal, HelpHasExamples) {
    for (const char* command : {"dump", "type", "layout", "find", "verify"})
        EXPECT_THAT(sh(fmt::format("symtype {} --help", command)),
                    HasSubstr(fmt::format("Examples:\n  symtype {} ", command)));
}

}  // namespace
}  // namespace symtype::test
