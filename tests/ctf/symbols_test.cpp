// Each symbol gets the type that its definition had, as the real libctf reads our output.
#include <fmt/format.h>

#include "ctf_workspace.h"

namespace symtype::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::Pair;
using Types = std::map<std::string, std::string>;

/// One way to get from sources to a library with our CTF.
struct Route {
    const char* name;
    const char* compiler;
    const char* linker;
    /// Whether the CTF is made from the linked file, and not from the objects.
    bool from_library;
};

class CtfSymbols : public CtfWorkspace, public testing::WithParamInterface<Route> {
protected:
    void build(const std::vector<std::string>& sources, std::string_view link_options = "") const {
        const Route& route = GetParam();
        const std::string inputs = objects(sources, route.compiler);
        sh(fmt::format(
            "{} -shared {} {} -o lib.so; symtype encode {} --format ctf --into lib.so; strip lib.so",
            route.linker, link_options, inputs, route.from_library ? "lib.so" : inputs));
    }
};

TEST_P(CtfSymbols, TheDefinitionOutranksEarlierMentions) {
    build({R"(extern int table[]; static char twin; __attribute__((weak)) char fallback;
              static int helper(char c) { return c; }
              int use(void) { return table[0] + twin + helper(1); })",
           R"(int table[10]; double twin; float fallback[3]; double helper(double d) { return d; })"});
    EXPECT_EQ(symbol_types(), (Types{{"table", "int[10]"},
                                     {"twin", "double"},
                                     {"fallback", "float[3]"},
                                     {"helper", "(double) -> double"},
                                     {"use", "() -> int"}}));
}

TEST_P(CtfSymbols, AliasesAndVersionsShiftNothing) {
    write("map", "V1 { global: *; }; V2 {} V1;");
    build({R"(int old_open(int a) { return a; }
              double new_open(double a, char b) { return a + b; }
              __asm__(".symver old_open, open@V1\n.symver new_open, open@@V2");
              char narrow = 1; float wide[2] = {1};
              __asm__(".symver narrow, limit@V1\n.symver wide, limit@@V2");
              float later(float f) { return f; }
              extern __typeof(later) nickname __attribute__((alias("later")));
              extern float other_name[2] __attribute__((alias("wide")));)"},
          "--version-script map");
    EXPECT_THAT(symbol_types(), IsSupersetOf(Types{{"open", "(double, char) -> double | (int) -> int"},
                                                   {"limit", "char | float[2]"},
                                                   {"later", "(float) -> float"},
                                                   {"nickname", "(float) -> float"},
                                                   {"other_name", "float[2]"}}));
    for (const auto& [name, answer] : ask("symbols", "lib.so")) {
        if (name == "limit") {
            EXPECT_EQ(answer.size, answer.detail);
        }
    }
}

TEST_P(CtfSymbols, ConflictSpreadsByValueButNotThroughPointers) {
    const std::string users = R"(typedef struct s s_t; struct outer { s_t in; }; struct link { s_t* to; };
                                 s_t NAME(pair)[2]; struct outer NAME(outer); struct link NAME(link);
                                 int NAME(take)(s_t* p) { return 0; })";
    build({"#define NAME(x) a_##x\nstruct s { char c; };" + users,
           "#define NAME(x) b_##x\nstruct s { double d[2]; };" + users});
    const auto answers = ask("symbols", "lib.so");
    for (const char* name : {"a_pair", "b_pair", "a_outer", "b_outer", "a_link"})
        EXPECT_EQ(answers.find(name)->second.size, answers.find(name)->second.detail) << name;
    EXPECT_EQ(answers.find("a_take")->second.tags, "s=1 ");
    EXPECT_EQ(answers.find("b_take")->second.tags, "s=16 ");
    EXPECT_THAT(placed_types(),
                IsSupersetOf({"parent: struct s", "parent: s_t=struct s", "a.c: s_t=struct s 1 {c@0: char}",
                              "b.c: struct s 16 {d@0: double[2]}"}));
    EXPECT_THAT(placed_types(), Contains(HasSubstr("parent: struct link 8")));
    EXPECT_THAT(placed_types(), Not(Contains(HasSubstr(".c: struct link"))));
}

TEST_P(CtfSymbols, ArraysHaveTheSourcesDimensionsHoweverOftenTheyAreLinked) {
    build(
        {"int cube[2][3][5]; int line[2]; struct grid { char cells[4][7]; } grid; typedef int row[3]; row "
         "rows[6];"});
    const Types expected{
        {"cube", "int[2][3][5]"}, {"line", "int[2]"}, {"grid", "struct grid 28 {cells@0: char[4][7]}"}};
    EXPECT_THAT(symbol_types(), IsSupersetOf(expected));
    EXPECT_THAT(symbol_types()["rows"], testing::AnyOf("row=int[3][6]", "int[6][3]"));
    sh("symtype encode lib.so --format ctf --into lib.so");
    EXPECT_THAT(symbol_types(), IsSupersetOf(expected));
}

TEST_P(CtfSymbols, ThreadLocalsAreVariablesSinceTheyHaveNoSlot) {
    build({"__thread float each; int after;"});
    EXPECT_EQ(symbol_types(), (Types{{"after", "int"}}));
    const Answer each = ask("entries", "lib.so").find("each")->second;
    EXPECT_EQ(each.detail + " " + each.type, "variable float");
}

INSTANTIATE_TEST_SUITE_P(, CtfSymbols,
                         testing::Values(Route{"GccCtfObjects", "gcc -gctf", "ld", false},
                                         Route{"ConcatenatedByLld", "gcc -gctf", "ld.lld-19", true},
                                         Route{"GccDwarfLibrary", "gcc -g", "ld", true},
                                         Route{"ClangDwarfObjects", "clang-19 -g", "ld.gold", false}),
                         kByName);

using CtfTables = CtfWorkspace;

TEST_F(CtfTables, AWeakFunctionYieldsToAStrongOneAndToAssembly) {
    write("z.s",
          ".globl in_assembly\n.type in_assembly, @function\nin_assembly: ret\n.size in_assembly, 1\n");
    objects(
        {"__attribute__((weak)) int hook(int a) { return a; } __attribute__((weak)) int in_assembly(int a) { "
         "return a; }",
         "char hook(char a) { return a; }"});
    sh("as z.s -o z.o; ld -shared a.o b.o z.o -o lib.so; symtype encode a.o b.o z.o --format ctf --into "
       "lib.so");
    EXPECT_EQ(symbol_types(), (Types{{"hook", "(char) -> char"}, {"in_assembly", ""}}));
}

TEST_F(CtfTables, AnArrayDeclaredBeforeItsInitialiserHasItsCount) {
    for (const char* compiler : {"gcc -gctf", "gcc -g"}) {
        for (const char* sharing : {"--share unconflicted", "--share duplicated"}) {
            library({"int late[]; int late[] = {1, 2, 3}; int twin[]; int twin[] = {1}; int empty[0];"
                     "struct s { int i; } list[]; struct s list[] = {{1}, {2}};",
                     "struct s { char c; } other;"},
                    compiler, "ld", sharing);
            EXPECT_THAT(symbol_types(),
                        IsSupersetOf({Pair("late", "int[3]"), Pair("twin", "int[1]"), Pair("empty", "int[0]"),
                                      Pair("list", "struct s 4 {i@0: int}[2]")}))
                << compiler << " " << sharing;
        }
    }
}

TEST_F(CtfTables, AnEmptyArrayThatClangPadsStaysEmpty) {
    library({"int empty[0];"}, "clang-19 -g");
    EXPECT_THAT(symbol_types(), Contains(Pair("empty", "int[0]")));
}

TEST_F(CtfTables, TakeTheSmallerForm) {
    std::string many = "struct s { int i; } first;";
    for (int i = 0; i < 40; ++i) many += fmt::format("int v{0}; int f{0}(void) {{ return 0; }}", i);
    library({many, "struct s { char c; } second;"});
    const std::string dump = sh("objdump --ctf lib.so");
    const std::string parent = dump.substr(0, dump.find("CTF archive member"));
    EXPECT_THAT(parent, HasSubstr("Function info section"));
    EXPECT_THAT(parent, Not(HasSubstr("index section")));
    EXPECT_THAT(dump.substr(parent.size()), HasSubstr("Object index section"));
    EXPECT_THAT(symbol_types(), IsSupersetOf({Pair("v39", "int"), Pair("second", "struct s 1 {c@0: char}")}));
}

TEST_F(CtfTables, AreIndexedWhereVersionsOfLibctfCountSlotsDifferently) {
    library({R"(int p, q, r, s, t, u; char _etext = 1, _edata = 2;)"});
    EXPECT_THAT(sh("objdump --ctf lib.so"), HasSubstr("Object index section"));
    EXPECT_THAT(symbol_types(), Contains(Pair("u", "int")));
}

TEST_F(CtfTables, RelocatableOutputLinksAgainWithUsAndWithLd) {
    objects({"struct s { int i; } one; static char twin; int grid[2][3]; char* get(void) { return &twin; }",
             "struct s { char c; } two; double twin;", "float three;"});
    sh("ld -r a.o b.o -o ab.o; symtype encode a.o b.o --format ctf --into ab.o");
    const Types expected{{"one", "struct s 4 {i@0: int}"},
                         {"two", "struct s 1 {c@0: char}"},
                         {"twin", "double"},
                         {"three", "float"},
                         {"grid", "int[2][3]"},
                         {"get", "() -> char*"}};
    sh("ld -shared ab.o c.o -o lib.so");
    EXPECT_EQ(symbol_types(), expected);
    sh("symtype encode ab.o c.o --format ctf --into lib.so");
    EXPECT_EQ(symbol_types(), expected);
    sh("ld.lld-19 -shared ab.o c.o -o lib.so; symtype encode lib.so --format ctf --into lib.so");
    EXPECT_EQ(symbol_types(), expected);
}

TEST_F(CtfTables, AFileWithoutDynsymGetsIndexedTablesThatOutliveItsSymbols) {
    objects({"static short counter; int shared; void _start(void) { counter++; }",
             "static float counter; float* get(void) { return &counter; }"});
    sh("ld a.o b.o -o program; symtype encode a.o b.o --format ctf --into program");
    EXPECT_THAT(symbol_types("program"),
                IsSupersetOf({Pair("shared", "int"), Pair("get", "() -> float*"), Pair("counter", " | ")}));
    sh("strip program");
    std::vector<std::string> entries;
    for (const auto& [name, answer] : ask("entries", "program"))
        entries.push_back(name + " " + answer.detail + " " + answer.type);
    EXPECT_THAT(entries,
                IsSupersetOf({"shared data int", "counter variable short int", "counter variable float"}));
}

TEST_F(CtfTables, VariablesAddWhatIsNotExported) {
    const std::vector<std::string> sources{
        "static int own; __attribute__((visibility(\"hidden\"))) int* get(void) { return &own; }"};
    library(sources);
    EXPECT_TRUE(ask("entries", "lib.so").empty());
    library(sources, "gcc -gctf", "ld", "--variables");
    EXPECT_EQ(ask("entries", "lib.so").find("own")->second.type, "int");
    EXPECT_EQ(ask("entries", "lib.so").find("get")->second.type, "() -> int*");
}

TEST_F(CtfTables, GdbShowsSymbolsThatMovedToAChild) {
    library({"struct s { int i; } one, *cursor; int take(struct s* p, char c) { return p->i + c; }",
             "struct s { char c; } two;"});
    EXPECT_THAT(sh("gdb -nx -batch -ex 'whatis take' lib.so"), HasSubstr("int (struct s *, char)"));
    EXPECT_THAT(sh("gdb -nx -batch -ex 'whatis cursor' lib.so"), HasSubstr("struct s *"));
    EXPECT_THAT(sh("gdb -nx -batch -ex 'print &cursor' lib.so"), HasSubstr("<cursor>"));
}

}  // namespace
}  // namespace symtype::test
