#include <array>
#include <map>
#include <random>
#include <sstream>

#include "harness/workspace.h"

namespace symtype::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Resolver : public Workspace {
protected:
    void importer(const std::string& source, const std::string& compiler = "gcc -g",
                  const char* name = "user.c") {
        compile(name, "#include <symtype/import.h>\n" + source,
                fmt::format("{} -I{} -c -o user.o", compiler, source_path("include")));
    }

    /// By the importer's name: "accepted", or "REASON: CAUSE".
    std::map<std::string, std::string> verdicts(std::string_view arguments = "user.o --from lib.so") {
        write("show.py",
              "import json, sys\n"
              "for v in json.load(sys.stdin):\n"
              "    print(v['name'], 'accepted' if v['accepted'] else v['reason'] + ': ' + v['cause'])\n");
        std::istringstream lines(
            sh(fmt::format("{{ symtype import --json {} || [ $? = 1 ]; }} | python3 show.py", arguments)));
        std::map<std::string, std::string> result;
        for (std::string name, rest; lines >> name >> std::ws && std::getline(lines, rest);)
            result[name] = rest;
        return result;
    }
};

TEST_F(Resolver, ShowsBothDeclarationsAndTheFirstDifference) {
    compile("lib.c",
            "struct event { int code; long stamp; };\n"
            "struct hooks { void (*notify)(struct event *); };\n"
            "static __attribute__((used)) int subscribe(struct hooks *hooks) { return !hooks; }\n"
            "static __attribute__((used)) int count;",
            "gcc -g -shared -fPIC -o lib.so");
    importer(
        "struct event { int code; int stamp; };\n"
        "struct hooks { void (*notify)(struct event *); };\n"
        "extern int subscribe(struct hooks *); SYMTYPE_IMPORT(subscribe);\n"
        "extern int count; SYMTYPE_IMPORT(count);");
    const Outcome outcome = run("symtype import user.o --from lib.so");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "int count;  // lib.so, lib.c\n");
    EXPECT_EQ(
        outcome.err,
        "user.o: cannot import subscribe: the types differ: in subscribe(hooks) -> struct hooks.notify -> "
        "struct event, member stamp is declared as int, but defined as long int [type]\n"
        "  declared: int subscribe(struct hooks *)\n"
        "  defined:  int subscribe(struct hooks *hooks)\n");
}

struct Pair {
    const char* declared;  ///< '@' is the name, and '$' starts a tag or typedef of this pair alone.
    const char* defined;
    const char* verdict;
};

constexpr auto kPairs = std::to_array<Pair>({
    {"struct $s; extern struct $s *@", "struct $s { int a; } *@", "accepted"},
    {"typedef void $t; extern $t *@", "typedef struct { int a; } $t; $t *@", "accepted"},
    {"typedef void $t; extern $t *@", "typedef int $t; $t *@", "declared as void, but defined as int"},
    {"union $u { int a; char __padding0[64]; }; extern union $u *@",
     "union __attribute__((aligned(64))) $u { int a; } *@", "accepted"},
    {"extern struct $s @", "struct $s { int a; } @", "accepted"},
    {"typedef struct $t $t; extern $t *@", "typedef struct { int a; } $t; $t *@", "accepted"},
    {"struct $s { int a; }; extern struct $s *@", "struct $s *@", "accepted"},
    {"struct $mine { int a; }; extern struct $mine @", "struct $s { int a; } @", "accepted"},
    {"extern unsigned long @", "typedef unsigned long $t; $t @", "accepted"},
    {"extern int @[]", "int @[3]", "accepted"},
    {"extern int @(char *restrict, int)", "int @(char *p, const int n) { return p[n]; }", "accepted"},
    {"extern double @(double, int, long)", "double @(double d, int i, long l) { return d + i * l; }",
     "accepted"},
    {"struct $s { long a[4]; }; extern struct $s @(long)",
     "struct $s { long a[4]; } @(long n) { return (struct $s){{n}}; }", "accepted"},
    {"struct $s { int n; int v[]; }; extern struct $s @", "struct $s { int n; int v[]; } @ = {2, {1, 2}}",
     "accepted"},
    {"extern struct $other *@", "struct $s { int a; } *@", "declared as struct"},
    {"extern void *@", "struct $s { int a; } *@", "declared as void *"},
    {"extern long long @", "long @", "declared as long long"},
    {"extern unsigned @", "int @", "declared as unsigned int, but defined as int"},
    {"extern unsigned @", "enum $e { $A } @", "declared as unsigned int"},
    {"extern const int @", "int @", "declared as const int"},
    {"extern int @", "volatile int @", "defined as volatile int"},
    {"extern int @[4]", "int @[3]", "declared as int[4]"},
    {"extern int *@", "int @[2]", "declared as int *"},
    {"extern int @(void)", "int @", "the types differ"},
    {"extern int @", "int @(void) { return 0; }", "the types differ"},
    {"extern int @()", "int @(int n) { return n; }", "the declaration lacks parameter 1, int n"},
    {"extern int @(int, int)", "int @(int n) { return n; }", "the definition lacks parameter 2"},
    {"extern int @(int)", "int @(int n, ...) { return n; }", "declared as not variadic"},
    {"extern void @(int)", "int @(int n) { return n; }", "the result is declared as void"},
    {"extern int @(const char *)", "int @(char *p) { return *p; }",
     "parameter 1 is declared as const char *"},
    {"extern int (*@)(int)", "int (*@)(int, int)", "declared as int (*)(int)"},
    {"struct $s { int a, b; }; extern struct $s *@", "struct $s { int b, a; } *@", "moved"},
    {"struct $s { int a, b; }; extern struct $s *@", "struct $s { int a, c; } *@", "b is called c"},
    {"struct $s { long a; char b; }; extern struct $s @", "struct $s { long a; char b, c; } @",
     "the declaration lacks c"},
    {"struct $s { int a : 3; }; extern struct $s @", "struct $s { int a : 4; } @", "width 3 -> 4"},
    {"enum $e { $A, $B }; extern enum $e @", "enum $e { $A, $B = 2 } @", "value 1 -> 2"},
    {"typedef int $t; extern $t *@", "typedef short $t; $t *@", "declared as int, but defined as short"},
    {"struct $s { struct $s *next; int a; }; extern struct $s *@",
     "struct $s { struct $s *next; float a; } *@", "member a is declared as int"},
});

std::string spell(std::string_view pattern, size_t number) {
    std::string text;
    for (const char letter : pattern)
        text += letter == '@'   ? fmt::format("v{}", number)
                : letter == '$' ? fmt::format("t{}_", number)
                                : std::string(1, letter);
    return text + ";\n";
}

TEST_F(Resolver, ComparesByStructureWhateverHoldsTheImportersTypes) {
    std::string declared;
    std::string defined;
    for (size_t at = 0; at < kPairs.size(); ++at) {
        declared += spell(kPairs[at].declared, at) + spell("SYMTYPE_IMPORT(@)", at);
        defined += spell(kPairs[at].defined, at);
    }
    compile("lib.c", defined, "gcc -g -O2 -fvisibility=hidden -shared -fPIC -o lib.so");
    const auto check = [&](std::string_view how) {
        auto found = verdicts();
        for (size_t at = 0; at < kPairs.size(); ++at)
            EXPECT_THAT(found[fmt::format("v{}", at)], HasSubstr(kPairs[at].verdict))
                << how << ": " << kPairs[at].declared;
    };
    for (const char* compiler : {"gcc -g -O2", "clang-19 -g -O2", "gcc -gctf"}) {
        importer(declared, compiler);
        check(compiler);
    }
    importer(declared);
    sh("symtype encode user.o --into user.o && strip -g user.o");
    check("BTF");
}

/// A type that a few numbers decide, so that a pair of them often agrees, or nearly.
std::string random_type(std::mt19937& random, int depth, uint32_t& slip) {
    static constexpr std::array kLeaves = {"int",      "unsigned",    "long",   "long long",
                                           "char",     "signed char", "double", "number",
                                           "struct a", "struct b",    "union c"};
    const auto pick = [&](size_t count) { return (random() + (slip-- == 0 ? 1 : 0)) % count; };
    if (depth == 0) return kLeaves[pick(kLeaves.size())];
    const size_t shape = pick(5);
    const std::string first = random_type(random, depth - 1, slip);
    const std::string second = random_type(random, depth - 1, slip);
    return fmt::format(
        fmt::runtime(std::array{"__typeof__({0} *)", "__typeof__({0} const *)", "__typeof__({0} (*)[2])",
                                "__typeof__({0} (*)({1}))", "__typeof__({0} (*)({1}, ...))"}[shape]),
        first, second);
}

TEST_F(Resolver, AcceptsJustWhatTheCompilerCallsCompatible) {
    const std::string common =
        "typedef long number; struct a { int x; }; struct b { long y; }; union c { char z; };\n";
    std::string declared = common;
    std::string defined = common;
    std::string oracle = common + "int printf(const char *, ...);\nint main(void) {\n";
    constexpr uint32_t kCount = 300;
    for (uint32_t seed = 0; seed < kCount; ++seed) {
        const auto make = [&](uint32_t slip) {
            std::mt19937 random(seed);
            return random_type(random, static_cast<int>(seed % 4), slip);
        };
        const std::string ours = make(UINT32_MAX);
        const std::string theirs = make(seed / 4 % 12);
        declared += fmt::format("extern {} v{}; SYMTYPE_IMPORT(v{});\n", ours, seed, seed);
        defined += fmt::format("{} v{};\n", theirs, seed);
        oracle += fmt::format("printf(\"%d\", __builtin_types_compatible_p({} *, {} *));\n", ours, theirs);
    }
    compile("lib.c", defined, "clang-19 -g -shared -fPIC -o lib.so");
    compile("oracle.c", oracle + "}", "gcc -o oracle");
    importer(declared);
    const std::string compatible = sh("./oracle");
    EXPECT_GT(std::ranges::count(compatible, '0'), 50);
    EXPECT_GT(std::ranges::count(compatible, '1'), 50);
    auto found = verdicts();
    for (uint32_t seed = 0; seed < kCount; ++seed) {
        const std::string& verdict = found[fmt::format("v{}", seed)];
        EXPECT_THAT(verdict, testing::StartsWith(compatible.at(seed) == '1' ? "accepted" : "type: ")) << seed;
    }
}

TEST_F(Resolver, FindsTheOneSymbolThatIsMeant) {
    write("net/util.c",
          "static __attribute__((used)) int level = 1;\n"
          "static __attribute__((noinline)) int scale(int n, int by) { return n * by + level; }\n"
          "static __attribute__((noinline)) int shared(int n, int by) { return n * by; }\n"
          "int first(int n) { static volatile int calls; return scale(n, 7) + shared(n, 9) + ++calls; }\n"
          "int counter_total;");
    write("fs/util.c", "static __attribute__((used)) long level = 2;\nint shared(int n) { return n; }");
    write("routine.s", ".text\n.type routine,@function\nroutine: ret\n.size routine,1\nnumber = 42\n");
    sh("gcc -g -O2 -fipa-cp-clone -shared -fPIC -Wa,--noexecstack net/util.c fs/util.c routine.s -o lib.so");
    importer(R"(
        extern int counter; SYMTYPE_IMPORT(counter);
        extern int level; SYMTYPE_IMPORT(level);
        extern int net_level; SYMTYPE_IMPORT_AS(net_level, "level", "net/util.c");
        extern int fs_level; SYMTYPE_IMPORT_AS(fs_level, "level", "fs/util.c");
        extern int any_level; SYMTYPE_IMPORT_AS(any_level, "level", "util.c");
        extern int no_level; SYMTYPE_IMPORT_AS(no_level, "level", "t/util.c");
        extern int scale(int, int); SYMTYPE_IMPORT(scale);
        extern int by_suffix(int, int); SYMTYPE_IMPORT_AS(by_suffix, "scale.constprop.0", "");
        extern int calls; SYMTYPE_IMPORT(calls);
        extern int shared(int); SYMTYPE_IMPORT(shared);
        extern int fs_shared(int); SYMTYPE_IMPORT_AS(fs_shared, "shared", "fs/util.c");
        extern void routine(void); SYMTYPE_IMPORT(routine);
        extern int number; SYMTYPE_IMPORT(number);)");
    auto found = verdicts();
    EXPECT_THAT(found["counter"], HasSubstr("missing: lib.so has no symbol of this name"));
    EXPECT_THAT(found["level"], AllOf(HasSubstr("ambiguous: 2 symbols"),
                                      HasSubstr("level of net/util.c, level of fs/util.c")));
    EXPECT_EQ(found["net_level"], "accepted");
    EXPECT_THAT(found["fs_level"], HasSubstr("declared as int, but defined as long"));
    EXPECT_THAT(found["any_level"], HasSubstr("ambiguous"));
    EXPECT_THAT(found["no_level"], HasSubstr("missing: t/util.c does not define it"));
    EXPECT_THAT(found["scale"], HasSubstr("clone: there is only scale.constprop.0"));
    EXPECT_THAT(found["by_suffix"], HasSubstr("clone: "));
    EXPECT_THAT(found["calls"], HasSubstr("clone: there is only calls.0"));
    EXPECT_THAT(found["shared"], HasSubstr("ambiguous"));
    EXPECT_EQ(found["fs_shared"], "accepted");
    EXPECT_THAT(found["routine"], HasSubstr("untyped: "));
    EXPECT_THAT(found["number"], HasSubstr("storage: "));
}

TEST_F(Resolver, RefusesWhatTheCompilerChangedUnderItsName) {
    write("lib.c", R"(
        static __attribute__((noinline)) int dropped(int unused, int n) { return n * 3; }
        static __attribute__((noinline)) int kept(int a, int b) { return a * b; }
        __attribute__((ms_abi)) long windows(long a, long b) { return a - b; }
        struct pair { long a, b; };
        __attribute__((ms_abi)) struct pair twice(long a) { return (struct pair){a, a}; }
        struct three { long a[3]; } thrice(long a) { return (struct three){{a, a, a}}; }
        static int flag;
        void set(void) { flag = 77; }
        int use(int a, int b) { return dropped(a, b) + kept(a, b) + flag; })");
    const std::string imports = R"(
        extern int dropped(int, int); SYMTYPE_IMPORT(dropped);
        extern int kept(int, int); SYMTYPE_IMPORT(kept);
        extern long windows(long, long); SYMTYPE_IMPORT(windows);
        extern struct pair twice(long); SYMTYPE_IMPORT(twice);
        extern struct three thrice(long); SYMTYPE_IMPORT(thrice);
        extern void set(); SYMTYPE_IMPORT(set);
        extern int flag; SYMTYPE_IMPORT(flag);)";
    importer(imports);
    sh("clang-19 -g -O2 -shared -fPIC lib.c -o lib.so");
    auto found = verdicts();
    EXPECT_THAT(found["dropped"], HasSubstr("convention: the compiler changed"));
    EXPECT_THAT(found["windows"], HasSubstr("convention: it does not have the standard"));
    EXPECT_EQ(found["flag"], "size: its symbol has the size 1, but its type has 4");
    EXPECT_EQ(found["kept"], "accepted");

    sh("symtype encode lib.so --into lib.so && strip -g lib.so");
    EXPECT_THAT(verdicts()["dropped"], HasSubstr("which BTF cannot tell"));

    sh("gcc -g -O2 -shared -fPIC lib.c -o lib.so");
    found = verdicts();
    EXPECT_THAT(found["windows"], HasSubstr("parameter 1 arrives in another register"));
    EXPECT_THAT(found["twice"], HasSubstr("parameter 1 arrives in another register"));
    EXPECT_EQ(found["thrice"], "accepted");
    EXPECT_THAT(found["set"], HasSubstr("type: the declaration is no prototype"));

    importer(imports, "gcc -m32 -g");
    sh("gcc -m32 -g -O2 -c lib.c -o lib.o");
    EXPECT_THAT(verdicts("user.o --from lib.o")["kept"],
                HasSubstr("parameter 1 arrives in another register"));
    EXPECT_TRUE(failed_with(run("symtype import user.o --from lib.so"), 2, {"lib.so", "another machine"}));
}

TEST_F(Resolver, RefusesWhatClangChangedWithoutAMark) {
    write("lib.c", R"(
        #define HIDDEN __attribute__((noinline, visibility("hidden")))
        HIDDEN int by_pointer(int *p) { return *p * 7; }
        HIDDEN int ignored(int *p) { return *p += 9; }
        HIDDEN void resultless(int *p) { *p += 5; }
        int use(int n, int *p) { ignored(p); resultless(p); return by_pointer(&n) + by_pointer(p); })");
    importer(R"(
        extern int by_pointer(int *); SYMTYPE_IMPORT(by_pointer);
        extern int ignored(int *); SYMTYPE_IMPORT(ignored);
        extern void resultless(int *); SYMTYPE_IMPORT(resultless);)");
    sh("clang-19 -g -O2 -shared -fPIC lib.c -o lib.so");
    EXPECT_EQ(run("symtype import user.o --from lib.so").status, 0);

    write("comment", "Debian clang version 14.0.6");
    sh("objcopy --update-section .comment=comment lib.so");
    auto found = verdicts();
    EXPECT_THAT(found["ignored"], HasSubstr("convention: the compiler may have removed its result"));
    EXPECT_EQ(found["resultless"], "accepted");

    // Here it takes the int itself.
    sh("clang-19 -g -O2 -flto -shared -fPIC lib.c -o lib.so");
    EXPECT_THAT(verdicts()["by_pointer"], HasSubstr("convention: "));
}

TEST_F(Resolver, FollowsTheRenamingOfLinkTimeOptimisation) {
    write("a.c", "static int level = 1; int a(void) { return level++; }");
    write("b.c", "static long level = 2; long b(void) { return level++; }");
    importer(R"(
        extern int level; SYMTYPE_IMPORT(level);
        extern int of_a; SYMTYPE_IMPORT_AS(of_a, "level", "a.c");
        extern int first; SYMTYPE_IMPORT_AS(first, "level.lto_priv.0", "");)");
    sh("clang-19 -g -O2 -flto -shared -fPIC a.c b.c -o lib.so");
    auto found = verdicts();
    EXPECT_THAT(found["level"], HasSubstr("ambiguous: 2 symbols"));
    EXPECT_EQ(found["of_a"], "accepted");

    sh("gcc -g -O2 -flto -shared -fPIC a.c b.c -o lib.so");
    found = verdicts();
    EXPECT_THAT(found["level"], AllOf(HasSubstr("ambiguous: 2 symbols"), HasSubstr("SYMTYPE_IMPORT_AS")));
    EXPECT_THAT(found["of_a"], HasSubstr("has hidden the source file"));
    EXPECT_EQ(found["first"], "accepted");

    importer("extern int level; SYMTYPE_IMPORT(level);");
    sh("gcc -g -O2 -flto -flto-partition=max -shared -fPIC a.c -o lib.so && nm lib.so | grep level.lto_priv");
    EXPECT_EQ(verdicts()["level"], "accepted");
}

TEST_F(Resolver, ANameMeansWhatItDoesToTheCompiler) {
    compile("lib.cpp", "char count, limit, old_name; namespace net { long count; } long new_name;",
            "g++ -g -shared -fPIC -o lib.so");
    importer(R"(
        namespace net::tcp { namespace { extern long count; SYMTYPE_IMPORT(count); } }
        namespace net { extern "C" char limit; SYMTYPE_IMPORT(limit); }
        #define old_name new_name
        extern long old_name; SYMTYPE_IMPORT(old_name);
        long get() { return SYMTYPE_IMPORTED(old_name) + *SYMTYPE_SLOT(old_name)->get(); })",
             "g++ -g -w -fno-exceptions", "user.cpp");
    EXPECT_EQ(sh("symtype import user.o --from lib.so"),
              "long int net::count;  // lib.so, lib.cpp\n"
              "char limit;  // lib.so, lib.cpp\n"
              "long int new_name;  // lib.so, lib.cpp\n");
}

TEST_F(Resolver, HoldsAStructAgainstItsDefinitionInAnyUnit) {
    write("a.c", "struct job; static __attribute__((used)) struct job *current;");
    write("b.c", "struct job { long id; }; long id_of(struct job *job) { return job->id; }");
    importer("struct job { int id; }; extern struct job *current; SYMTYPE_IMPORT(current);");
    sh("gcc -g -shared -fPIC a.c b.c -o lib.so");
    EXPECT_THAT(verdicts()["current"], HasSubstr("type: the types differ: in current -> struct job"));
}

TEST_F(Resolver, ADeclaredTagMayMeanEachOfItsDefinitions) {
    write("a.c", "struct job; static __attribute__((used)) struct job *current;");
    const auto verdict = [&](const std::string& ours, const std::string& second) {
        write("b.c", "struct part { int size; }; struct job { struct part *part; } one;");
        write("c.c", second + " two;");
        sh("gcc -g -shared -fPIC a.c b.c c.c -o lib.so");
        importer(ours + "; extern struct job *current; SYMTYPE_IMPORT(current);");
        return verdicts()["current"];
    };
    const std::string job = "struct job { struct part *part; }";
    EXPECT_THAT(
        verdict(job, "struct job { char other[40]; }"),
        HasSubstr("type: in current -> struct job, the provider only declares this tag, and its other "
                  "units define it in 2 ways"));
    EXPECT_EQ(verdict("struct job", "struct job { char other[40]; }"), "accepted");
    // These two differ only in what the importer may leave opaque.
    EXPECT_EQ(verdict(job, "struct part { long size; }; " + job), "accepted");
    EXPECT_THAT(verdict("struct part { int size; }; " + job, "struct part { long size; }; " + job),
                HasSubstr("member size is declared as int, but defined as long int"));
}

TEST_F(Resolver, MadeUpPaddingExcusesNoShift) {
    compile(
        "lib.c",
        "union line { int a; } __attribute__((aligned(16))); struct s { char c; union line l; } value, *p;",
        "gcc -g -shared -fPIC -o lib.so");
    importer(
        "union line { int a; char __padding0[16]; }; struct s { char c; union line l; };\n"
        "extern struct s *p; SYMTYPE_IMPORT(p);");
    EXPECT_THAT(verdicts()["p"], HasSubstr("struct s has another layout"));
}

TEST_F(Resolver, ManyImportsAreEachJudgedAsOneIs) {
    constexpr int kCount = 300;
    std::string defined;
    std::string declared;
    for (int i = 0; i < kCount; ++i) {
        defined +=
            fmt::format("struct s{0} {{ int a; }}; namespace n {{ static s{0} *v{0} [[gnu::used]]; }}\n", i);
        declared += fmt::format(
            "struct s{0} {{ {1} a; }}; namespace n {{ extern s{0} *v{0}; s{0} use{0}; SYMTYPE_IMPORT(v{0}); "
            "}}\n",
            i, i % 100 == 77 ? "long" : "int");
    }
    compile("lib.cpp", defined, "g++ -g -shared -fPIC -o lib.so");
    importer(declared, "g++ -g", "user.cpp");
    auto found = verdicts();
    for (int i = 0; i < kCount; ++i) {
        EXPECT_THAT(found[fmt::format("v{}", i)],
                    HasSubstr(i % 100 == 77 ? fmt::format("struct s{}, member a is declared as long", i)
                                            : "accepted"));
    }
}

TEST_F(Resolver, TakesAProviderWithBtfForEachUnit) {
    write("a.c", "int first;");
    write("b.c", "long second;");
    sh("gcc -gbtf -shared -fPIC -fvisibility=hidden a.c b.c -o lib.so");
    importer("extern int first, second; SYMTYPE_IMPORT(first); SYMTYPE_IMPORT(second);");
    auto found = verdicts();
    EXPECT_EQ(found["first"], "accepted");
    EXPECT_THAT(found["second"], HasSubstr("declared as int, but defined as long"));
}

TEST_F(Resolver, CtfLeadsToTheStructOfTheSymbolsOwnUnit) {
    write("a.c", "struct job { int id; } *first;");
    write("b.c", "struct job { long id, age; } *second;");
    sh("gcc -g -shared -fPIC a.c b.c -o lib.so\n"
       "symtype encode lib.so --format ctf --into lib.so; strip -g lib.so");
    importer(
        "struct job { int id; };\n"
        "extern struct job *first, *second; SYMTYPE_IMPORT(first); SYMTYPE_IMPORT(second);");
    auto found = verdicts();
    EXPECT_EQ(found["first"], "accepted");
    EXPECT_THAT(found["second"], HasSubstr("the types differ: in second -> struct job"));
}

TEST_F(Resolver, KnowsTheNamesOfCpp) {
    compile("lib.cpp", R"(
        #define KEEP __attribute__((used))
        static KEEP int plain(int &n) { return n; }
        namespace net { namespace { KEEP long retries; } static KEEP int plain(char) { return 1; } }
        static KEEP int both(int n) { return n; }
        static KEEP int both(long n) { return n; })",
            "g++ -g -shared -fPIC -o lib.so");
    importer(R"(
        extern int plain(int &); SYMTYPE_IMPORT(plain);
        namespace mine { extern long retries; SYMTYPE_IMPORT_AS(retries, "net::retries", ""); }
        extern int both(int); SYMTYPE_IMPORT(both);
        extern int one(long); SYMTYPE_IMPORT_AS(one, "_ZL4bothl", "");)",
             "clang++-19 -g", "user.cpp");
    auto found = verdicts();
    EXPECT_EQ(found["plain"], "accepted");
    EXPECT_EQ(found["retries"], "accepted");
    EXPECT_THAT(found["both"],
                AllOf(HasSubstr("ambiguous"), HasSubstr("_ZL4bothi"), HasSubstr("SYMTYPE_IMPORT_AS")));
    EXPECT_EQ(found["one"], "accepted");
}

TEST_F(Resolver, TakesProvidersAsUsersHaveThem) {
    compile("a.c", "static __attribute__((used)) int level;", "gcc -g -c -fPIC -o a.o");
    compile("b.c", "static __attribute__((used)) long other;", "gcc -g -c -fPIC -o b.o");
    importer("extern int level; SYMTYPE_IMPORT(level); extern long other; SYMTYPE_IMPORT(other);");
    sh("ar rc lib.a a.o b.o; gcc -shared a.o b.o -o lib.so; xz -k lib.so\n"
       "objcopy --only-keep-debug --compress-debug-sections lib.so lib.debug\n"
       "objcopy --strip-all --add-gnu-debuglink=lib.debug lib.so");
    for (const char* from : {"lib.a", "lib.so.xz", "lib.so", "lib.debug", "a.o --from b.o"})
        EXPECT_THAT(sh(fmt::format("symtype import user.o --from {}", from)),
                    AllOf(HasSubstr("int level;"), HasSubstr("long int other;")));
    EXPECT_THAT(verdicts("user.o --from a.o --from lib.so")["level"], HasSubstr("ambiguous"));
    sh("gcc -shared b.o a.o -o lib.debug");
    EXPECT_TRUE(
        failed_with(run("symtype import user.o --from lib.so"), 1, {"lib.debug is from another build"}));
}

TEST_F(Resolver, RefusesAnImporterWithoutTypes) {
    compile("lib.c", "static __attribute__((used)) int level;", "gcc -g -shared -fPIC -o lib.so");
    for (const char* compiler : {"gcc", "gcc -g1"}) {
        importer("extern int level; SYMTYPE_IMPORT(level);", compiler);
        EXPECT_THAT(verdicts()["level"], AllOf(HasSubstr("no-expected-type: user.o"), HasSubstr("-g")));
    }
    EXPECT_TRUE(failed_with(run("symtype import lib.so --from lib.so"), 2, {"lib.so", "has no imports"}));
    sh("printf 'oa\\tb\\0' > bad; objcopy --update-section .symtype.imports=bad user.o");
    EXPECT_TRUE(failed_with(run("symtype import user.o --from lib.so"), 2,
                            {"user.o: .symtype.imports+0x0", "corrupt"}));
}

}  // namespace
}  // namespace symtype::test
