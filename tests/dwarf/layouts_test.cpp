#include <bpf/btf.h>
#include <sstream>

#include "harness/libbpf_btf.h"
#include "harness/workspace.h"

namespace symtype::test {
namespace {

/// What the BTF says of "TYPE" or "TYPE.MEMBER", in the words of tests/fixtures/layouts.c.
std::string layout_in(const btf* file, const std::string& what) {
    const size_t dot = what.find('.');
    const int id = btf__find_by_name_kind(file, what.substr(0, dot).c_str(), BTF_KIND_STRUCT);
    if (id < 0) return what + " is missing";
    const btf_type* record = btf__type_by_id(file, static_cast<uint32_t>(id));
    if (dot == std::string::npos) return fmt::format("{} {}", what, record->size);
    for (uint32_t at = 0; at < btf_vlen(record); ++at) {
        const btf_member& member = btf_members(record)[at];
        const std::string wanted = what.substr(dot + 1);
        if (wanted != btf__name_by_offset(file, member.name_off) && wanted != fmt::format("#{}", at))
            continue;
        const btf_type* type = btf__type_by_id(file, member.type);
        int64_t width = btf_member_bitfield_size(record, at);
        if (width == 0)
            width = btf_is_int(type) ? btf_int_bits(type) : btf__resolve_size(file, member.type) * 8;
        return fmt::format("{} {} {}", what, btf_member_bit_offset(record, at), width);
    }
    return what + " is missing";
}

struct Build {
    const char* name;
    const char* command;
    const char* source;
};

using Layouts = WorkspaceWith<Build>;

TEST_P(Layouts, AreTheCompilersOwn) {
    std::istringstream printed(sh(fmt::format("{} -w -g {} -o program; ./program", GetParam().command,
                                              source_path("tests/fixtures/") + GetParam().source)));
    sh("symtype encode program -o out.btf");
    const LibbpfBtf btf(path("out.btf"));
    int count = 0;
    for (std::string line; std::getline(printed, line); ++count) {
        EXPECT_EQ(layout_in(btf.get(), line.substr(0, line.find(' '))), line);
    }
    EXPECT_GT(count, 30);
    if (!std::string_view(GetParam().source).ends_with(".cpp")) return;
    EXPECT_EQ(btf["struct outer::inner::Plain"], "1 {only: char @0}");
    EXPECT_THAT(btf["struct outer::(anonymous namespace)::Hidden"], testing::StartsWith("2 {s: short"));
    EXPECT_THAT(btf["var box"], testing::MatchesRegex("global struct Box<short.*, 3>"));
    EXPECT_THAT(btf.lines(), testing::Contains(testing::MatchesRegex("struct Box<.*>::Lid: 2 .*")));
    EXPECT_EQ(btf["enum Small"], "1 {One = 255}");
}

INSTANTIATE_TEST_SUITE_P(
    All, Layouts,
    testing::ValuesIn(std::vector<Build>{
        {"Gcc5", "gcc", "layouts.c"},
        {"Gcc2", "gcc -gdwarf-2", "layouts.c"},
        {"Clang5", "clang-19", "layouts.c"},
        {"Clang3", "clang-19 -gdwarf-3 -DWITHOUT_ATOMIC_STRUCT", "layouts.c"},
        {"GccCxx", "g++ -std=c++20", "layouts.cpp"},
        {"GccCxx3", "g++ -std=c++20 -gdwarf-3", "layouts.cpp"},
        {"GccCxxTypeUnits", "g++ -std=c++20 -fdebug-types-section", "layouts.cpp"},
        {"GccCxxLto", "g++ -std=c++20 -flto", "layouts.cpp"},
        {"ClangCxx", "clang++-19 -std=c++20", "layouts.cpp"},
        {"ClangCxxTypeUnits", "clang++-19 -std=c++20 -fdebug-types-section", "layouts.cpp"},
        {"ClangCxxSplitTypeUnits", "clang++-19 -std=c++20 -gdwarf-4 -fdebug-types-section -gsplit-dwarf",
         "layouts.cpp"},
    }),
    kByName);

struct Compiler {
    const char* name;
    const char* command;
};

class Sources : public WorkspaceWith<Compiler> {
public:
    LibbpfBtf encode(std::string_view source) {
        compile("a.c", source, fmt::format("{} -w -g -c", GetParam().command));
        sh("symtype encode a.o -o a.btf");
        return LibbpfBtf(path("a.btf"));
    }
};

TEST_P(Sources, EnumsKeepTheirSizesSignsAndValues) {
    const LibbpfBtf btf = encode(R"(
        enum top { TOP = 0xffffffff } a;
        enum low { LOW = -2147483648, BYTE = 200, HALF = 40000 } b;
        enum all { ALL = 0xffffffffffffffff } c;
        enum mixed { MINUS = -1, WORD = 0x80000000, MOST = 0x7fffffffffffffff } d;
        enum __attribute__((packed)) byte { B = 255 } e;
        enum __attribute__((packed)) signed_byte { S = -128, T = 127 } f;
        enum __attribute__((packed)) half { H = -200, I = 200 } g;
        enum later *h;)");
    EXPECT_EQ(btf["enum top"], "4 {TOP = 4294967295}");
    EXPECT_EQ(btf["enum low"], "4 {LOW = -2147483648, BYTE = 200, HALF = 40000}");
    EXPECT_EQ(btf["enum all"], "8 {ALL = 18446744073709551615}");
    EXPECT_EQ(btf["enum mixed"], "8 {MINUS = -1, WORD = 2147483648, MOST = 9223372036854775807}");
    EXPECT_EQ(btf["enum byte"], "1 {B = 255}");
    EXPECT_EQ(btf["enum signed_byte"], "1 {S = -128, T = 127}");
    EXPECT_EQ(btf["enum half"], "2 {H = -200, I = 200}");
    EXPECT_EQ(btf["enum later"], "4 {}");
}

TEST_P(Sources, ArraysKeepTheirCounts) {
    const LibbpfBtf btf = encode(R"(
        char a[128], b[256], c[32769], d[65536], one[1];
        extern int later[];
        int later[5];
        int sum(int n, int (*rows)[n][2]) { int copy[n]; return copy[0] = (*rows)[0][0]; })");
    EXPECT_EQ(btf["var a"] + btf["var b"] + btf["var c"] + btf["var d"] + btf["var one"],
              "global char[128]global char[256]global char[32769]global char[65536]global char[1]");
    EXPECT_EQ(btf["var later"], "global int[5]");
    EXPECT_EQ(btf["func sum"], "global (n: int, rows: int[2][0]*) -> int");
}

TEST_P(Sources, PackedBitFieldsKeepTheirPlaces) {
    EXPECT_EQ(encode("struct __attribute__((packed)) s { char a : 7; int b : 30, c : 31; char d : 2; } v;")
                  ["struct s"],
              "9 {a: char:7 @0, b: int:30 @7, c: int:31 @37, d: char:2 @68}");
}

INSTANTIATE_TEST_SUITE_P(All, Sources,
                         testing::ValuesIn(std::vector<Compiler>{
                             {"Gcc", "gcc"},
                             {"GccStrict2", "gcc -gdwarf-2 -gstrict-dwarf -m32"},
                             {"Clang", "clang-19"},
                             {"ClangBigEndian2", "clang-19 -gdwarf-2 --target=powerpc-linux-gnu"},
                             {"ClangBigEndian5", "clang-19 --target=s390x-linux-gnu"},
                         }),
                         kByName);

using Tags = Workspace;

// The expected lines are what pahole 1.32 makes of the same object.
TEST_F(Tags, OfClangAreKept) {
    compile("a.c", R"(
        #define TYPE(text) __attribute__((btf_type_tag(text)))
        #define DECL(text) __attribute__((btf_decl_tag(text)))
        struct DECL("whole") s { int a; const int TYPE("t1") TYPE("t2") *p DECL("member"); int b : 2 DECL("bits"); };
        typedef struct s alias DECL("typedef");
        alias v DECL("variable");
        void TYPE("user") *f(int a, int TYPE("rcu") *b DECL("parameter")) DECL("function");
        void TYPE("user") *f(int a, int TYPE("rcu") *b DECL("parameter")) { return b; })",
            "clang-19 -g -c");
    sh("symtype encode a.o -o a.btf");
    const LibbpfBtf btf(path("a.btf"));
    EXPECT_EQ(btf["struct s"], "24 {a: int @0, p: int const tag(t1) tag(t2)* @64, b: int:2 @128}");
    EXPECT_EQ(btf["func f"], "global (a: int, b: int tag(rcu)*) -> void tag(user)*");
    EXPECT_THAT(
        btf.lines(),
        testing::IsSupersetOf({"decl_tag whole: struct s", "decl_tag member: struct s #1",
                               "decl_tag bits: struct s #2", "decl_tag typedef: alias",
                               "decl_tag variable: v", "decl_tag parameter: f #1", "decl_tag function: f"}));
    EXPECT_EQ(btf.names("decl_tag").size(), 7);
}

// What gcc 16 writes for `typedef void TYPE("t1") TYPE("t2") *p`; Debian 12's gcc has no tags.
TEST_F(Tags, OfGccComeInTheSameOrder) {
    compile("a.s", R"(
        .section .debug_abbrev
        .uleb128 1, 0x11, 1, 0, 0                           # unit
        .uleb128 2, 0x6001, 0, 3, 8, 0x1c, 8, 0x2139, 0x11, 0, 0  # annotation: name, value, next
        .uleb128 3, 0x6001, 0, 3, 8, 0x1c, 8, 0, 0          # the last annotation
        .uleb128 4, 0x0f, 0, 0x2139, 0x11, 0, 0             # pointer: annotation
        .uleb128 5, 0x16, 0, 3, 8, 0x49, 0x11, 0, 0, 0      # typedef: name, type
        .section .debug_info
        unit: .long end - . - 4; .short 4; .long 0; .byte 8, 1
        second: .byte 2; .asciz "btf_type_tag", "t2"; .byte first - unit
        first: .byte 3; .asciz "btf_type_tag", "t1"
        pointer: .byte 4, second - unit
        .byte 5; .asciz "p"; .byte pointer - unit, 0
        end:
    )",
            "as -o a.o");
    sh("symtype encode a.o -o a.btf");
    EXPECT_EQ(LibbpfBtf(path("a.btf"))["typedef p"], "void tag(t1) tag(t2)*");
}

}  // namespace
}  // namespace symtype::test
