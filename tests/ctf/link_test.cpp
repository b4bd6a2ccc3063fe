// Which types go where, and what becomes of each kind of type.
#include <fmt/format.h>
#include <random>

#include "ctf_workspace.h"
#include "harness/libbpf_btf.h"

namespace symtype::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using CtfLink = CtfWorkspace;

constexpr const char* kEveryKind = R"(
    enum sign { MINUS = -2, PLUS = 7 };
    struct opaque; union choice { float f; long double d; _Complex double z; };
    struct all { _Bool b; unsigned bits : 3; enum sign e : 4; const volatile char* restrict p; struct opaque* o;
                 union choice u; struct { short x; }; int (*call)(int, ...); void* any; char tail[]; } all;)";
constexpr const char* kEveryKindSpelled =
    "struct all 80 {b@0: _Bool, bits@8: unsigned int:3, e@11: enum sign 4 {MINUS=-2, PLUS=7}:4, "
    "p@64: char const volatile* restrict, o@128: struct opaque*, u@256: union choice 16 {f@0: float, "
    "d@0: long double, z@0: complex double}, @384: struct 2 {x@0: short int}, call@448: (int, ...) -> int*, "
    "any@512: void*, tail@576: char[0]}";

TEST_F(CtfLink, GccsCtfAndItsDwarfGiveTheSameTypes) {
    library({kEveryKind});
    EXPECT_EQ(symbol_types()["all"], kEveryKindSpelled);
    library({kEveryKind}, "gcc -g");
    EXPECT_THAT(symbol_types()["all"],
                HasSubstr("bits@8: unsigned int:3, e@11: enum sign 4 {MINUS=-2, PLUS=7}:4"));
    EXPECT_THAT(symbol_types()["all"], testing::EndsWith(std::string(kEveryKindSpelled).substr(150)));
}

TEST_F(CtfLink, ReadsBothByteOrdersCompressedOrNot) {
    std::string large = kEveryKind;
    for (int i = 0; i < 200; ++i) large += fmt::format("struct filler{0} {{ int member{0}; }} filler{0};", i);
    objects({large, "struct all { int other; } other;"});
    sh("LIBCTF_WRITE_FOREIGN_ENDIAN=1 ld -shared a.o b.o -o lib.so");
    ASSERT_THAT(sh("objdump --ctf lib.so"), HasSubstr("CTF_F_COMPRESS"));
    EXPECT_THAT(sh("cp lib.so plain.so; symtype encode a.o --format ctf --uncompressed --into plain.so; "
                   "objdump --ctf plain.so"),
                testing::AllOf(HasSubstr("Flags:"), testing::Not(HasSubstr("CTF_F_COMPRESS"))));
    sh("symtype encode lib.so --format ctf --into lib.so");
    EXPECT_EQ(symbol_types()["all"], kEveryKindSpelled);
    EXPECT_EQ(symbol_types()["filler199"], "struct filler199 4 {member199@0: int}");
}

TEST_F(CtfLink, WritesTheTargetsByteOrderAndWordSize) {
    const std::string source = "struct s { void* p; unsigned a : 3, b : 9; } v;";
    objects({source, "struct s { char c; } w;"}, "clang-19 --target=powerpc-linux-gnu -g");
    sh("symtype encode a.o b.o --format ctf -o raw.ctf");
    EXPECT_THAT(read("raw.ctf"), HasSubstr("\xdf\xf2\x04"));
    EXPECT_THAT(placed_types("raw.ctf"),
                Contains("a.c: struct s 8 {p@0: void*, a@32: unsigned int:3, b@35: unsigned int:9}"));
    sh("symtype encode raw.ctf --format ctf -o again.ctf");
    EXPECT_EQ(placed_types("again.ctf"), placed_types("raw.ctf"));
    compile("host.c", "int x;", "gcc -shared -o host.so");
    EXPECT_TRUE(
        failed_with(run("symtype encode a.o --format ctf --into host.so"), 2, {"host.so", "byte order"}));
}

TEST_F(CtfLink, LargeStructsKeepTheirOffsets) {
    library({"struct big { char a[1 << 30], b[1 << 30], c[1 << 30], d[1 << 30]; int last; }* big;"},
            "gcc -g");
    sh("strip lib.so; symtype encode lib.so --format ctf --into lib.so");
    EXPECT_THAT(placed_types(), Contains(testing::AllOf(HasSubstr("struct big 4294967300 "),
                                                        HasSubstr("last@34359738368: int"))));
}

TEST_F(CtfLink, TheCommonestTypedefStaysInTheParent) {
    library({"typedef char word; word a;", "typedef float word; word b;", "typedef float word; word c;"});
    EXPECT_THAT(placed_types(), testing::UnorderedElementsAre("a.c: word=char", "parent: word=float",
                                                              "parent: char", "parent: float"));
}

TEST_F(CtfLink, AForwardMeansTheOnlyDefinition) {
    library({"struct s* early;", "struct s { int i; } late;"});
    EXPECT_THAT(placed_types(), testing::UnorderedElementsAre("parent: struct s 4 {i@0: int}",
                                                              "parent: struct s*", "parent: int"));
}

TEST_F(CtfLink, SharingOnlyDuplicatesMatchesLd) {
    const std::vector<std::string> sources{"struct both { int i; } a; struct only { float f; } b;",
                                           "struct both { int i; } c;"};
    library(sources, "gcc -gctf", "ld", "--share duplicated");
    EXPECT_THAT(placed_types(),
                IsSupersetOf({"parent: struct both 4 {i@0: int}", "a.c: struct only 4 {f@0: float}"}));
    sh("ld -shared --ctf-share-types=share-duplicated a.o b.o -o ld.so");
    EXPECT_EQ(placed_types(), placed_types("ld.so"));
}

TEST_F(CtfLink, AKernelHasAChildForEachModuleAndExactTypesWithinIt) {
    const std::string marker = "__attribute__((section(\".gnu.linkonce.this_module\"))) int this_module;";
    objects(
        {"struct s { int i; }; int first(struct s* p) { return p->i; } int init_module(int a) { return a; }" +
             marker,
         "struct s { char c; }; int second(const struct s* p) { return p->c; }",
         "char init_module(char a) { return a; }" + marker},
        "gcc -g");
    sh("ld -r a.o b.o -o dm-crypt.ko; cp c.o other.ko; xz other.ko");
    sh("symtype encode dm-crypt.ko other.ko.xz --format ctf -o all.ctfa");
    std::vector<std::string> entries;
    for (const auto& [name, answer] : ask("entries", "all.ctfa"))
        entries.push_back(fmt::format("{} {} {} {}", answer.dict, name, answer.type, answer.tags));
    EXPECT_THAT(entries,
                IsSupersetOf({"dm_crypt first (struct s*) -> int s=4 ",
                              "dm_crypt second (struct s const*) -> int s=1 ",
                              "dm_crypt init_module (int) -> int ", "other init_module (char) -> char "}));
}

TEST_F(CtfLink, WhatDoesNotFitIsReportedAndLeftOut) {
    objects({"enum wide { SMALL = 1, TOP = 0x80000000, HUGE = 1ULL << 40 } e; _Atomic int a; char "
             "(*vast)[1ULL << 32];"},
            "gcc -g");
    const Outcome outcome = run("symtype encode a.o --format ctf -o a.ctf");
    EXPECT_TRUE(
        failed_with(outcome, 0, {"enum wide is left without TOP and 1 more", "_Atomic", "4294967296"}));
    EXPECT_THAT(placed_types("a.ctf"), Contains(testing::EndsWith(" {SMALL=1}")));
    EXPECT_THAT(placed_types("a.ctf"), Contains("parent: ?*"));
}

TEST_F(CtfLink, ToBtfAndBackKeepsTypesAndSymbols) {
    objects(
        {"enum e { A = -1 }; struct s { char c; _Bool b; unsigned u : 3; enum e e; struct s* next; } "
         "grid[2][3];"
         "static int own(struct s* p, ...) { return 0; } int (*hook)(struct s*, ...) = own;",
         "struct s { float f; } other, *last;"});
    sh("symtype encode a.o b.o -o all.btf; ld -shared a.o b.o -o lib.so; cp lib.so direct.so");
    const LibbpfBtf btf(path("all.btf"));
    EXPECT_EQ(btf["func own"], "static (arg1: struct s*, ...) -> int");
    EXPECT_THAT(btf["var grid"], testing::StartsWith("global struct s[3][2]"));
    sh("symtype encode all.btf --format ctf --into lib.so; symtype encode a.o b.o --format ctf --into "
       "direct.so");
    EXPECT_EQ(symbol_types(), symbol_types("direct.so"));
    EXPECT_EQ(ask("symbols", "lib.so").find("last")->second.tags, "s=4 ");
}

TEST_F(CtfLink, BtfFromAnArchivePointsAtTheChildsDefinition) {
    library({"struct s { int i; }* first;", "struct s { char c; }* second;"});
    sh("symtype encode lib.so -o lib.btf; ld -shared a.o b.o -o again.so; symtype encode lib.btf --format "
       "ctf --into again.so");
    EXPECT_EQ(ask("symbols", "again.so").find("first")->second.tags, "s=4 ");
    EXPECT_EQ(ask("symbols", "again.so").find("second")->second.tags, "s=1 ");
}

TEST_F(CtfLink, ATypeUnknownToCtfIsReportedOnTheWayToBtf) {
    objects({"struct s { int __attribute__((vector_size(8))) v; int after; } s;"});
    EXPECT_TRUE(failed_with(run("symtype encode a.o -o a.btf"), 0, {"__unrepresentable__"}));
    EXPECT_THAT(LibbpfBtf(path("a.btf"))["struct s"], HasSubstr("after: int @64"));
}

/// Units that define the same few tags and typedefs at random, and export a symbol for each use of them.
std::string random_unit(std::mt19937& random, int unit) {
    std::string source;
    for (int type = 0; type < 8; ++type) {
        source += fmt::format("struct s{} {{ char pad[{}];", type, random() % 5 == 0 ? 2 : 1);
        std::mt19937 same_in_all_units(static_cast<unsigned>(type));
        for (int member = 0; member < 2 && type > 0; ++member) {
            const auto forms = std::to_array(
                {"struct s{} m{};", "t{} m{}[2];", "const t{}* m{};", "struct s{}* (*m{})(void);"});
            source += fmt::format(fmt::runtime(forms[same_in_all_units() % forms.size()]),
                                  same_in_all_units() % static_cast<unsigned>(type), member);
        }
        source += fmt::format("}}; typedef struct s{0} {1} t{0};", type, random() % 8 == 0 ? "*" : "");
        source += fmt::format(
            "t{0} v{1}_{0}[2][3]; t{0}* f{1}_{0}(struct s{0} a, struct s{2}* b) {{ return 0; }}\n"
            "void g{1}_{0}(t{0}* p) {{}}\n",
            type, unit, random() % static_cast<unsigned>(type + 1));
    }
    return source;
}

TEST_F(CtfLink, RandomConflictsLeaveEverySymbolAsInItsOwnObject) {
    for (unsigned seed = 1; seed <= 3; ++seed) {
        std::mt19937 random(seed);
        const std::vector<std::string> sources{random_unit(random, 0), random_unit(random, 1),
                                               random_unit(random, 2), random_unit(random, 3)};
        library(sources, "gcc -gctf", "ld", seed == 3 ? "--share duplicated" : "");
        const auto linked = ask("symbols", "lib.so");
        ASSERT_EQ(linked.size(), 4 * 8 * 3);
        for (const char* object : {"a.o", "b.o", "c.o", "d.o"}) {
            for (const auto& [name, own] : ask("-r entries", object)) {
                const Answer& ours = linked.find(name)->second;
                EXPECT_EQ(ours.type + ours.tags + ours.size, own.type + own.tags + own.size)
                    << name << ", seed " << seed;
            }
        }
    }
}

TEST_F(CtfLink, OutputDoesNotDependOnThreadsOrOnGccsIndexOrder) {
    const std::vector<std::string> sources{"struct s { int i; } a, b, c; int f(void) {} int g(void) {}",
                                           "struct s { char c; } d, e;"};
    objects(sources);
    sh("symtype encode a.o b.o --format ctf -j1 -o first.ctf");
    objects(sources);
    sh("symtype encode a.o b.o --format ctf -j4 -o second.ctf; cmp first.ctf second.ctf");
}

TEST_F(CtfLink, OptionsOfTheOtherFormatAreRefused) {
    objects({"int a;"});
    EXPECT_TRUE(failed_with(run("symtype encode a.o -o x --share duplicated"), 2, {"--format ctf"}));
    EXPECT_TRUE(failed_with(run("symtype encode a.o -o x --format ctf --layout"), 2, {"--format btf"}));
    EXPECT_TRUE(failed_with(run("symtype encode a.o -o a.o --format ctf"), 2, {"also an input"}));
    sh("symtype encode a.o -o a.btf");
    EXPECT_TRUE(failed_with(run("symtype encode a.o -o x --format ctf --base a.btf"), 2, {"base"}));
    objects({"int a;"}, "gcc");
    EXPECT_TRUE(failed_with(run("symtype encode a.o -o x --format ctf"), 2, {"a.o", "no type information"}));
    EXPECT_FALSE(exists("x"));
}

}  // namespace
}  // namespace symtype::test
