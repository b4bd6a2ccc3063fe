#include <fmt/format.h>
#include <random>

#include "harness/workspace.h"
#include "queries/btf_blob.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Structs and unions with bit-fields, packing and alignment, each of which may use the earlier ones.
std::string random_records(unsigned seed, unsigned count) {
    std::mt19937 random(seed);
    const auto below = [&](size_t end) { return random() % end; };
    const std::vector<std::pair<std::string, unsigned>> integers = {{"char", 8},       {"unsigned short", 16},
                                                                    {"int", 32},       {"unsigned long", 64},
                                                                    {"enum small", 8}, {"enum wide", 64}};
    std::vector<std::string> types = {"float",  "double", "long double",       "__int128",
                                      "void *", "_Bool",  "__builtin_va_list", "call_t"};
    std::string source =
        "enum __attribute__((packed)) small { S }; enum __attribute__((mode(DI))) wide { W }; typedef int "
        "(*call_t)(char "
        "(*)[2]);\n";
    unsigned names = 0;
    const auto member = [&]() -> std::string {
        const auto& [integer, bits] = integers[below(integers.size())];
        switch (below(8)) {
            case 0:
            case 1:
                return fmt::format("{} m{} : {};", integer, ++names, 1 + below(bits));
            case 2:
                return fmt::format("int : {};", below(33));
            case 3:
                return fmt::format("{} m{} __attribute__((aligned({})));", integer, ++names, 1 << below(10));
            case 4:
                return fmt::format("{} m{}[{}] __attribute__((packed));", integer, ++names, below(4));
            case 5:
                return fmt::format("{} m{};", types[below(types.size())], ++names);
            default:
                return fmt::format("{} m{};", integer, ++names);
        }
    };
    const auto body = [&](auto make) {
        std::string text = "{";
        for (size_t left = 1 + below(5); left > 0; --left) text += make();
        return text + (below(4) == 0   ? "} __attribute__((packed))"
                       : below(6) == 0 ? "} __attribute__((aligned(32)))"
                                       : "}");
    };
    const auto keyword = [&] { return std::string(below(4) == 0 ? "union " : "struct "); };
    for (unsigned i = 0; i < count; ++i) {
        const std::string name = keyword() + fmt::format("r{}", i);
        source += name + body([&] { return below(5) == 0 ? keyword() + body(member) + ";" : member(); }) +
                  fmt::format(" *v{};\n", i);
        types.push_back(name);
    }
    return source;
}

using Header = Workspace;

TEST_F(Header, RandomRecordsKeepTheirLayout) {
    for (const unsigned seed : {1U, 2U}) {
        compile("a.c", random_records(seed, 300),
                seed == 1 ? "gcc -w -Wno-packed-bitfield-compat -g -c" : "clang-19 -w -g -c");
        // The records must come out the same from DWARF as from BTF.
        sh("symtype encode a.o -o a.btf");
        for (const char* input : {"a.btf", "a.o"}) {
            EXPECT_THAT(sh(fmt::format("symtype dump {} --format c >a.h; {} a.btf a.h", input,
                                       source_path("tools/check-header"))),
                        testing::ContainsRegex("^30[01] sizes"))
                << seed;
        }
    }
}

TEST_F(Header, TheCheckNoticesAWrongLayout) {
    compile("a.c", "struct s { int a : 3, : 2, b : 4; char c __attribute__((aligned(8))); } v;", "gcc -g -c");
    sh("symtype encode a.o -o a.btf; symtype dump a.btf --format c >a.h");
    const std::string check = source_path("tools/check-header") + " a.btf b.h";
    sh("cp a.h b.h;" + check);
    EXPECT_THAT(run("sed 's/char: 2;//; s/b: 4;/b: 4; int: 2;/' a.h >b.h;" + check).out,
                HasSubstr("b is misplaced"));
    EXPECT_TRUE(failed_with(run("sed '/long long:/d' a.h >b.h;" + check), 1, {"static assertion"}));
}

TEST_F(Header, NamesakesGetSuffixesAndOrderIsValid) {
    compile("a.c",
            "struct s { int a; } a; enum { SAME = 1 } e; typedef int t; t ta; struct later *p; typedef _Bool "
            "bool; bool b; enum { false, true } f;",
            "gcc -g -c");
    compile("b.c",
            "struct s { long b; } bb; enum { SAME = -2 } ee; typedef struct later t; struct later { t *next; "
            "struct s (*rows)[2]; } l;",
            "gcc -g -c");
    const std::string header = sh("symtype encode a.o b.o -o a.btf; symtype dump a.btf --format c | tee a.h");
    EXPECT_THAT(header, testing::AllOf(HasSubstr("struct s___2 {"), HasSubstr("SAME___2 = -2"),
                                       HasSubstr(" t___2;"), Not(HasSubstr("later___2"))));
    sh(source_path("tools/check-header") + " a.btf a.h; clang-19 -std=c23 -Werror -fsyntax-only a.h");
}

TEST_F(Header, GivesBpfProgramsRelocationsAndKfuncs) {
    compile("k.c", R"(struct task { int pad, pid; };
        __attribute__((btf_decl_tag("bpf_kfunc"))) struct task *acquire(struct task *task) { return task; }
        int ordinary(void) { return 0; })",
            "clang-19 -g -c");
    EXPECT_THAT(sh("symtype encode k.o -o k.btf; symtype dump k.btf --format c | tee vmlinux.h"),
                Not(HasSubstr("ordinary")));
    compile("p.c", "#include \"vmlinux.h\"\nint run(struct task *task) { return acquire(task)->pid; }",
            "clang-19 --target=bpf -Werror -O2 -g -c");
    EXPECT_THAT(sh("llvm-objdump-19 -dr p.o"), HasSubstr("CO-RE <byte_off> [2] struct task::pid"));
    EXPECT_THAT(sh("symtype dump p.o"), HasSubstr("DATASEC '.ksyms'"));
    sh("symtype verify p.o");
    EXPECT_THAT(run("symtype verify p.o --as loaded").out, HasSubstr("linkage is extern"));
}

TEST_F(Header, CppTypesBecomeC) {
    compile("a.cpp", R"(
        struct Empty {}; struct Base { virtual ~Base(); char c; }; Base::~Base() {}
        template <class T> struct Box : Empty { T& ref; int restrict; int Base::*member; };
        struct Derived : Base { char d; Box<int> box; wchar_t w; }; int f(Derived& d) { Derived copy(d); return copy.w; })",
            "g++ -g -c");
    write("use.c",
          "#include \"a.h\"\n_Static_assert(sizeof(struct Derived) == 48 && __builtin_offsetof(struct "
          "Derived, d) == 9 &&"
          "__builtin_offsetof(struct Derived, w) == 40, \"\");");
    sh("symtype dump a.o --format c >a.h; gcc -Werror -fsyntax-only use.c");
    EXPECT_EQ(sh("symtype type a.o _Z1fR7Derived"), "int _Z1fR7Derived(struct Derived &d);\n");
}

TEST_F(Header, NamesFromInputStayText) {
    const std::string name = "a\"<b>*/\n#error\x1b[0m\xff\\";
    BtfBlob blob;
    const uint32_t tag = blob.add(btf::RecordKind::TypeTag, name + "));", 1, {}, 0, true);
    const uint32_t pointer = blob.add(btf::RecordKind::Ptr, "", tag);
    const uint32_t inner = blob.add(btf::RecordKind::Struct, name, 8, {blob.text(name), pointer, 0});
    blob.add(btf::RecordKind::Struct, "s", 8, {blob.text("while"), inner, 0});
    write("a.btf", blob.bytes());
    sh("symtype dump a.btf --format c >a.h; clang-19 -Werror -fsyntax-only a.h");
    sh("symtype dump a.btf --json | python3 -m json.tool; symtype layout a.btf s --nested --json | python3 "
       "-m json.tool");
    EXPECT_THAT(sh("symtype layout a.btf s --nested; symtype find a.btf --points-to int"),
                Not(HasSubstr("\x1b")));
    EXPECT_THAT(sh("symtype dump a.btf s --format dot --depth 2"),
                testing::AllOf(HasSubstr("a&#34;&#60;b&#62;"), Not(HasSubstr("\xff"))));
}

}  // namespace
}  // namespace symtype::test
