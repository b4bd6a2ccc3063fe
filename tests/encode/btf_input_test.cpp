// BTF as an input and as a base. libbpf writes the inputs and reads the results.
#include <bpf/btf.h>

#include "harness/libbpf_btf.h"
#include "harness/workspace.h"

namespace symtype::test {
namespace {

using testing::ElementsAre;

std::string bytes_of(const btf* file) {
    uint32_t size = 0;
    const void* data = btf__raw_data(file, &size);
    return {static_cast<const char*>(data), size};
}

std::string every_kind(btf_endianness order) {
    const std::unique_ptr<btf, decltype(&btf__free)> owner(btf__new_empty(), btf__free);
    btf* const b = owner.get();
    btf__set_endianness(b, order);
    const int integer = btf__add_int(b, "int", 4, BTF_INT_SIGNED);
    const int letter = btf__add_int(b, "char", 1, BTF_INT_CHAR);
    const int truth = btf__add_int(b, "_Bool", 1, BTF_INT_BOOL);
    const int tagged =
        btf__add_ptr(b, btf__add_type_tag(b, "user", btf__add_const(b, btf__add_volatile(b, letter))));
    const int opaque = btf__add_restrict(b, btf__add_ptr(b, btf__add_fwd(b, "opaque", BTF_FWD_UNION)));
    const int array = btf__add_array(b, letter, btf__add_float(b, "double", 8), 70000);
    const int small = btf__add_enum(b, "small", 2);
    btf__add_enum_value(b, "MINUS", -2);
    const int wide = btf__add_enum64(b, "wide", 8, false);
    btf__add_enum64_value(b, "HUGE", 0xfedcba9876543210);
    const int choice = btf__add_union(b, "choice", 8);
    btf__add_field(b, "small", small, 0, 0);
    btf__add_field(b, "wide", wide, 0, 0);
    const int record = btf__add_struct(b, "record", 560032);
    btf__add_field(b, "flag", truth, 3, 1);
    btf__add_field(b, "text", tagged, 64, 0);
    btf__add_field(b, "opaque", opaque, 128, 0);
    btf__add_field(b, "choice", choice, 192, 0);
    btf__add_field(b, "values", array, 256, 0);
    btf__add_decl_tag(b, "member", record, 1);
    const int alias = btf__add_typedef(b, "alias", record);
    const int prototype = btf__add_func_proto(b, integer);
    btf__add_func_param(b, "first", tagged);
    btf__add_func_param(b, nullptr, 0);
    btf__add_decl_tag(b, "whole", btf__add_func(b, "call", BTF_FUNC_GLOBAL, prototype), -1);
    btf__add_func(b, "elsewhere", BTF_FUNC_EXTERN, prototype);
    const int variable = btf__add_var(b, "object", BTF_VAR_GLOBAL_ALLOCATED, alias);
    const int twin = btf__add_var(b, "twin", BTF_VAR_STATIC, integer);
    const int other_twin = btf__add_var(b, "twin", BTF_VAR_STATIC, integer);
    btf__add_datasec(b, ".data", 600000);
    btf__add_datasec_var_info(b, twin, 0, 4);
    btf__add_datasec_var_info(b, other_twin, 4, 4);
    btf__add_datasec_var_info(b, variable, 8, 560032);
    return bytes_of(b);
}

std::string joined(const std::string& base, const std::string& split) {
    btf_header header = *reinterpret_cast<const btf_header*>(base.data());
    const btf_header added = *reinterpret_cast<const btf_header*>(split.data());
    const std::string body =
        base.substr(sizeof header, header.type_len) + split.substr(sizeof added, added.type_len) +
        base.substr(sizeof header + header.str_off) + split.substr(sizeof added + added.str_off);
    header.str_off = header.type_len += added.type_len;
    header.str_len += added.str_len;
    return std::string(reinterpret_cast<const char*>(&header), sizeof header) + body;
}

using BtfInput = Workspace;

TEST_F(BtfInput, EveryKindSurvivesInBothByteOrders) {
    for (const btf_endianness order : {BTF_LITTLE_ENDIAN, BTF_BIG_ENDIAN}) {
        write("in.btf", every_kind(order));
        sh("symtype encode in.btf -o once.btf; symtype encode in.btf once.btf -o twice.btf");
        const LibbpfBtf in(path("in.btf"));
        std::set<int> kinds;
        for (uint32_t id = 1; id <= in.type_count(); ++id)
            kinds.insert(btf_kind(btf__type_by_id(in.get(), id)));
        EXPECT_EQ(kinds.size(), 19);
        for (const char* name : {"once.btf", "twice.btf"}) {
            const LibbpfBtf out(path(name));
            EXPECT_EQ(out.lines(), in.lines());
            EXPECT_EQ(out.type_count(), in.type_count());
            EXPECT_EQ(btf__endianness(out.get()), order);
        }
    }
}

TEST_F(BtfInput, ByteOrdersAndWordSizesDoNotMix) {
    write("little.btf", every_kind(BTF_LITTLE_ENDIAN));
    write("big.btf", every_kind(BTF_BIG_ENDIAN));
    EXPECT_TRUE(failed_with(run("symtype encode little.btf big.btf -o x"), 2, {"big.btf", "byte order"}));
    compile("a.c", "long a;", "gcc -g -c");
    compile("b.c", "long b;", "gcc -g -c -m32");
    EXPECT_TRUE(failed_with(run("symtype encode a.o b.o -o x"), 2, {"b.o", "32-bit"}));
    EXPECT_TRUE(failed_with(run("symtype encode a.o --base big.btf -o x"), 2, {"big.btf", "byte order"}));
}

TEST_F(BtfInput, MergesWithDwarfAndAcrossLinkedSections) {
    compile("a.c", "struct b; struct a { struct b *b; } one;", "gcc -g -c");
    compile("b.c", "struct b { char odd_length; } two;", "gcc -g -c");
    sh("cp b.o dwarf.o; for o in a.o b.o; do symtype encode $o --into $o; strip -g $o; done; ld -r a.o b.o "
       "-o both.o");
    for (const char* inputs : {"both.o", "a.o b.o", "a.o dwarf.o"}) {
        sh(fmt::format("symtype encode {} -o out.btf", inputs));
        const LibbpfBtf btf(path("out.btf"));
        EXPECT_EQ(btf["struct a"], "8 {b: struct b* @0}") << inputs;
        EXPECT_THAT(btf.names("var"), ElementsAre("one", "two")) << inputs;
    }
}

TEST_F(BtfInput, ReadsWhatCompilersWrite) {
    write("a.c", "struct s { int a : 3; } v; extern int e; int g(int); int f(struct s *p) { return g(e); }");
    for (const char* compiler : {"clang-19 --target=bpfeb -O1 -g", "gcc -gbtf"}) {
        sh(fmt::format("{} -c a.c; llvm-strip-19 -g a.o; symtype encode a.o -o out.btf", compiler));
        EXPECT_EQ(LibbpfBtf(path("out.btf")).lines(), LibbpfBtf(path("a.o")).lines()) << compiler;
    }
}

TEST_F(BtfInput, TheLayoutSectionIsOptionalAndDescribesEveryKind) {
    write("in.btf", every_kind(BTF_LITTLE_ENDIAN));
    sh("symtype encode in.btf -o plain.btf; symtype encode in.btf --layout -o with.btf");
    const auto word = [](const std::string& bytes, size_t at) {
        return *reinterpret_cast<const uint32_t*>(&bytes.at(at));
    };
    std::string with = read("with.btf");
    EXPECT_EQ(word(read("plain.btf"), 4), 24);
    ASSERT_EQ(word(with, 4), 32);
    ASSERT_EQ(word(with, 28), 80);
    std::array<uint32_t, 20> sizes{};  // the fixed bytes, plus 256 times those of each member
    for (size_t kind = 0; kind < 20; ++kind) sizes[kind] = word(with, 32 + word(with, 24) + 4 * kind);
    EXPECT_THAT(sizes, ElementsAre(0, 4, 0, 12, 0xc00, 0xc00, 0x800, 0, 0, 0, 0, 0, 0, 0x800, 4, 0xc00, 0, 4,
                                   0, 0xc00));
    EXPECT_EQ(LibbpfBtf(path("with.btf")).lines(), LibbpfBtf(path("in.btf")).lines());
    sh("symtype encode with.btf -o again.btf; cmp <(wc -c <again.btf) <(wc -c <plain.btf)");

    with[32 + 7] = 25;  // the first record's kind
    write("unknown.btf", with);
    EXPECT_TRUE(failed_with(run("symtype encode unknown.btf -o x"), 2, {"unknown.btf", "kind 25"}));
}

/// A base, and a module that uses it in each way that distilling tells apart.
class Split : public Workspace {
public:
    Split() {
        write("base.h", R"(
            struct pointed { int a; }; struct embedded { char b[3]; }; enum mode { ON };
            typedef struct { struct pointed *p; } handle;)");
        compile(
            "base.c",
            "#include \"base.h\"\nstruct unused { float f; } u; struct embedded e; enum mode m; handle h;",
            "gcc -g -c");
        compile("module.c",
                "#include \"base.h\"\nstruct own { struct embedded e; enum mode m; handle h; };\n"
                "int init(struct own *o, struct pointed *p) { return 0; }",
                "gcc -g -c");
        sh("symtype encode base.o -o base.btf");
    }
};

TEST_F(Split, HoldsOnlyWhatTheBaseLacks) {
    sh("symtype encode module.o --base base.btf -o module.btf; symtype encode base.o module.o -o whole.btf");
    const LibbpfBtf base(path("base.btf"));
    const LibbpfBtf module(path("module.btf"), &base);
    EXPECT_THAT(module.lines(),
                ElementsAre("func init: global (o: struct own*, p: struct pointed*) -> int",
                            "struct own: 16 {e: struct embedded @0, m: enum mode @32, h: handle @64}"));
    EXPECT_EQ(base.type_count() + module.type_count(), LibbpfBtf(path("whole.btf")).type_count());
    EXPECT_THAT(read("module.btf"), testing::Not(testing::HasSubstr("embedded")));
    EXPECT_TRUE(failed_with(run("symtype encode module.btf -o x"), 2, {"module.btf", "--base"}));
    sh("symtype encode module.btf --base base.btf -o again.btf");
    EXPECT_EQ(LibbpfBtf(path("again.btf"), &base).lines(), module.lines());
}

TEST_F(Split, RestsOnAChainOfBases) {
    compile("top.c", "#include \"module.c\"\nstruct top { struct own own; struct pointed p; } t;",
            "gcc -g -c");
    sh("symtype encode module.o --base base.btf -o module.btf;"
       "symtype encode top.o --base base.btf --base module.btf -o top.btf");
    // libbpf 1.1 miscounts the strings of a chain, so it gets the two bases joined into one.
    write("joined.btf", joined(read("base.btf"), read("module.btf")));
    const LibbpfBtf bases(path("joined.btf"));
    const LibbpfBtf top(path("top.btf"), &bases);
    EXPECT_THAT(top.lines(), ElementsAre("datasec .bss: 24 {t @0+24}",
                                         "struct top: 24 {own: struct own @0, p: struct pointed @128}",
                                         "var t: global struct top"));
    EXPECT_TRUE(failed_with(run("symtype encode top.o --base module.btf -o x"), 2, {"module.btf", "split"}));
    EXPECT_TRUE(
        failed_with(run("symtype encode top.o --base base.btf --base base.btf -o x"), 2, {"not split"}));
}

TEST_F(Split, ATypeThatDiffersFromItsNamesakeInTheBaseStays) {
    compile("a.c", "struct pointed { float a; }; typedef struct { struct pointed *p; } handle; handle h;",
            "gcc -g -c");
    compile("b.c", "struct pointed *either; struct unused *known;", "gcc -g -c");
    sh("symtype encode a.o b.o --base base.btf -o a.btf");
    const LibbpfBtf base(path("base.btf"));
    const LibbpfBtf split(path("a.btf"), &base);
    EXPECT_EQ(split["struct pointed"], "4 {a: float @0}");
    EXPECT_EQ(split["typedef handle"], "struct 8 {p: struct pointed* @0}");
    EXPECT_EQ(split["var either"], "global fwd struct pointed*");
    EXPECT_EQ(split["var known"], "global struct unused*");
}

TEST_F(Split, ADistilledBaseFitsALaterBuild) {
    sh("symtype encode module.o --base base.btf --distill --into module.o; strip -g module.o;"
       "objcopy --dump-section .BTF.base=distilled.btf module.o");
    const LibbpfBtf distilled(path("distilled.btf"));
    EXPECT_THAT(distilled.lines(), ElementsAre("enum mode: 4 {}", "int int: 4 signed",
                                               "struct embedded: 3 {}", "struct pointed: 4 {}"));
    EXPECT_EQ(LibbpfBtf(path("module.o"), &distilled)["typedef handle"], "struct 8 {p: struct pointed* @0}");

    const auto relocate = [&](std::string_view change) {
        return run(
            fmt::format("sed -i '{}' base.h; gcc -g -c base.c; symtype encode base.o -o later.btf;"
                        "symtype encode module.o --base later.btf -o moved.btf",
                        change));
    };
    ASSERT_EQ(relocate("s/int a;/long grown; int a;/").status, 0);
    const LibbpfBtf later(path("later.btf"));
    const LibbpfBtf moved(path("moved.btf"), &later);
    EXPECT_THAT(moved.names("struct"), ElementsAre("own"));
    EXPECT_EQ(moved["func init"], "global (o: struct own*, p: struct pointed*) -> int");
    EXPECT_TRUE(failed_with(relocate("s/b.3./b[4]/"), 2, {"module.o", "embedded"}));
}

}  // namespace
}  // namespace symtype::test
