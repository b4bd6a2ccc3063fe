#include <latch>
#include <thread>
#include <unordered_set>

#include "refusal.h"
#include <symtype/symtype.hpp>

namespace symtype::test {
namespace {

using api::File;
using api::Kind;
using api::SymbolTable;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kFirst = R"(
    enum color { RED = -1, GREEN = 7 };
    typedef struct node { struct node* next; unsigned flags : 3; enum color color; short pair[2]; } node_t;
    struct clash { char c[3]; };
    const node_t head;
    extern int missing(void);
    static char twin; static char hidden;
    int walk(node_t* from, ...) { return missing() + twin++ + hidden++; }
    void small(struct clash* c) {}
)";
constexpr const char* kSecond = R"(
    struct clash { long l[5]; };
    static long twin;
    double hidden;
    long large(struct clash* c) { return twin++; }
)";

struct Form {
    const char* name;
    const char* commands;  ///< They make lib.so of a.c and b.c.
};

class ApiReading : public Workspace {
public:
    File library(std::string_view commands) {
        write("a.c", kFirst);
        write("b.c", kSecond);
        sh(commands);
        return File::open(path("lib.so"));
    }

    /// As readelf has it.
    [[nodiscard]] uint32_t index_in(std::string_view table, std::string_view name) const {
        return static_cast<uint32_t>(std::stoul(sh(fmt::format(
            R"(readelf -Ws lib.so | awk '/^Symbol table/ {{ on = /{}/ }} on && $8 == "{}" {{ print $1 + 0 }}')",
            table, name))));
    }
};

class ApiForms : public ApiReading, public testing::WithParamInterface<Form> {};

std::vector<std::string> lines_of(const std::vector<api::Change>& changes) {
    std::vector<std::string> lines;
    lines.reserve(changes.size());
    for (const api::Change& change : changes) {
        lines.push_back(fmt::format("{} {}{}", change.subject, change.kind,
                                    change.impact == api::Impact::Breaking ? "!" : ""));
    }
    return lines;
}

void expect_node(api::Type node) {
    EXPECT_EQ(node.kind(), Kind::Struct);
    EXPECT_EQ(node.size(), 24);
    const std::vector<api::Member> members = node.members();
    std::vector<std::string> lines;
    lines.reserve(members.size());
    for (const api::Member& member : members)
        lines.push_back(fmt::format("{} @{}:{}", member.type.declaration(member.name), member.bit_offset,
                                    member.bit_width));
    ASSERT_THAT(lines, ElementsAre("struct node *next @0:0", "unsigned int flags @64:3",
                                   "enum color color @96:0", "short int pair[2] @128:0"));
    EXPECT_EQ(members[0].type.target(), node);
    EXPECT_EQ((std::unordered_set<api::Type>{node, members[0].type, members[0].type.target(), {}}).size(), 3);
    EXPECT_EQ(members[3].type.count(), 2);
    EXPECT_TRUE(members[3].type.target().is_signed());
    EXPECT_FALSE(members[3].type.target().target());
    const std::vector<api::Enumerator> colors = members[2].type.enumerators();
    ASSERT_EQ(colors.size(), 2);
    EXPECT_EQ(std::pair(colors[0].name, colors[0].value), std::pair(std::string_view("RED"), int64_t{-1}));
}

TEST_P(ApiForms, AnswersAlike) {
    const File file = library(GetParam().commands);
    const api::Type head = file.symbol_type("head");
    EXPECT_EQ(head.declaration("head"), "const node_t head");
    expect_node(head.resolved());
    EXPECT_TRUE(file.symbol_type("walk").is_variadic());
    EXPECT_EQ(file.symbol_type("hidden").name(), "double");
    // In CTF both point to one forward, which means another struct in each unit.
    for (const auto& [name, size] : {std::pair("small", 3), {"large", 40}}) {
        EXPECT_EQ(file.symbol_type(name).members().at(0).type.target().size(), size);
        EXPECT_EQ(file.find_symbols(name).at(0).type.members().at(0).type.target().size(), size);
        EXPECT_EQ(file.symbol_type(SymbolTable::Dynamic, index_in("dynsym", name)), file.symbol_type(name));
    }
    EXPECT_THAT(lines_of(api::compare(file.symbol_type("small"), file.symbol_type("large"))),
                testing::Contains("struct clash size!"));
    EXPECT_FALSE(file.symbol_type("absent"));
    EXPECT_FALSE(file.symbol_type(SymbolTable::Dynamic, 0));
    EXPECT_FALSE(file.symbol_type(SymbolTable::Dynamic, index_in("dynsym", "missing")));
    EXPECT_REFUSED(file.symbol_type(SymbolTable::Dynamic, 1000), "there is no symbol 1000: .dynsym has");

    const std::vector<api::Type> nodes = file.find_types("struct node");
    ASSERT_EQ(nodes.size(), 1);
    expect_node(nodes[0]);
    EXPECT_THAT(api::compare(nodes[0], head.resolved()), IsEmpty());
    EXPECT_EQ(file.find_types("clash").size(), 2);
    EXPECT_EQ(file.find_types("short").size(), 1);
    EXPECT_THAT(file.find_types("union node"), IsEmpty());
    write("use.c", "#define BPF_NO_PRESERVE_ACCESS_INDEX\n" + head.definition() +
                       "_Static_assert(sizeof(node_t) == 24, \"\");");
    sh("gcc -fsyntax-only use.c");

    const auto listed = std::ranges::find(file.symbols(), "head", &api::Symbol::name);
    ASSERT_NE(listed, file.symbols().end());
    EXPECT_EQ(std::tuple(listed->is_function, listed->size, listed->section, listed->binding),
              std::tuple(false, 24, ".rodata", "global"));
    size_t structs = 0;
    for (uint32_t id = 0; id < file.type_count(); ++id) structs += file.type(id).name() == "node" ? 1U : 0U;
    EXPECT_EQ(structs, 1);
    EXPECT_REFUSED(file.type(file.type_count()), "there is no type");
}

TEST_P(ApiForms, ServesManyThreadsFromTheStart) {
    const File alone = library(GetParam().commands);
    const auto answer = [](const File& file, size_t question) {
        switch (question % 6) {
            case 0:
                return file.symbol_type("large").members().at(0).type.target().definition();
            case 1:
                return file.find_types("node_t").at(0).resolved().declaration() +
                       std::to_string(file.find_types("absent").size());
            case 2:
                return std::to_string(file.symbols().size());
            case 3:
                return std::to_string(static_cast<bool>(file.symbol_type(SymbolTable::Dynamic, 2)));
            case 4:
                return std::to_string(api::diff(file, file).size());
            default:
                return api::compare(file.symbol_type("small"), file.symbol_type("large")).at(0).text;
        }
    };
    constexpr size_t kThreads = 12;
    const File shared = File::open(path("lib.so"));
    std::latch start(kThreads);
    std::array<std::string, 6> expected;
    for (size_t question = 0; question < 6; ++question) expected[question] = answer(alone, question);
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (size_t first = 0; first < kThreads; ++first) {
        threads.emplace_back([&, first] {
            start.arrive_and_wait();
            for (size_t question = first; question < first + 6; ++question)
                EXPECT_EQ(answer(shared, question), expected[question % 6]);
        });
    }
}

INSTANTIATE_TEST_SUITE_P(
    , ApiForms,
    testing::Values(
        Form{"Dwarf", "gcc -g -fPIC -shared a.c b.c -o lib.so"},
        Form{"Btf",
             "gcc -g -fPIC -shared a.c b.c -o lib.so; symtype encode lib.so --into lib.so; strip -g lib.so"},
        Form{"Ctf",
             "gcc -gctf -fPIC -c a.c b.c; ld -shared a.o b.o -o lib.so;"
             "symtype encode a.o b.o --format ctf --into lib.so; strip lib.so"}),
    kByName);

TEST_F(ApiReading, StaticsAreToldApartByIndex) {
    const File file = library("gcc -g -fPIC -shared a.c b.c -o lib.so");
    EXPECT_REFUSED(file.symbol_type("twin"), "several symbols are named 'twin'");
    const std::vector<api::Symbol> twins = file.find_symbols("twin");
    ASSERT_EQ(twins.size(), 2);
    EXPECT_EQ(twins[0].index, index_in("symtab", "twin"));
    EXPECT_EQ(file.symbol_type(SymbolTable::Static, twins[0].index).name(), "char");
    EXPECT_EQ(file.symbol_type(SymbolTable::Static, twins[1].index).name(), "long int");
    sh("gcc -g -c a.c");
    EXPECT_REFUSED(File::open(path("a.o")).symbol_type(SymbolTable::Dynamic, 1), "a.o: has no .dynsym");
}

TEST_F(ApiReading, NamesakesAreAlikeOrRefused) {
    write("a.c", R"(struct s { char c; }; struct holder { struct s* held; } one;
                    static void differs(struct s* p) {} static void alike(int a) {})");
    write("b.c", R"(struct s { long l; }; struct holder { struct s* held; } two;
                    static void differs(struct s* p) {} static void alike(int b) {})");
    sh("gcc -g -fPIC -c a.c b.c; gcc -shared a.o b.o -o dwarf.so; strip -g dwarf.so -o ctf.so;"
       "symtype encode a.o b.o --format ctf --variables --into ctf.so");
    for (const char* name : {"dwarf.so", "ctf.so"}) {
        SCOPED_TRACE(name);
        const File file = File::open(path(name));
        EXPECT_EQ(file.symbol_type("alike").members().at(0).type.name(), "int");
        EXPECT_THAT(lines_of(api::compare(file.symbol_type("one"), file.symbol_type("two"))),
                    testing::Contains("struct s size!"));
        EXPECT_THAT(file.symbol_type("one").definition(), HasSubstr("struct s *held;"));
        EXPECT_THAT(file.symbol_type("two").definition(), HasSubstr("struct s___2 *held;"));
    }
    EXPECT_REFUSED(File::open(path("dwarf.so")).symbol_type("differs"),
                   "several symbols are named 'differs'");
}

TEST_F(ApiReading, TheIndexesAnswerAsTheFirstSearchesDo) {
    library(
        "gcc -g -fPIC -shared a.c b.c -o lib.so; symtype encode lib.so -o raw; symtype encode lib.so --into "
        "lib.so");
    const auto answer = [](const File& file, const char* name) {
        std::string text;
        for (const api::Symbol& symbol : file.find_symbols(name))
            text += fmt::format("{} {};", symbol.index, symbol.type ? symbol.type.declaration(name) : "");
        for (const api::Type type : file.find_types(name)) text += fmt::format("{};", type.id());
        return text;
    };
    for (const char* input : {"lib.so", "raw"}) {
        const File indexed = File::open(path(input));
        const api::Type first = indexed.symbol_type("walk");
        for (int i = 0; i < 10; ++i) EXPECT_EQ(answer(indexed, "absent"), "");
        EXPECT_EQ(indexed.symbol_type("walk"), first);
        EXPECT_EQ(indexed.type(first.id()), first);
        for (const char* name :
             {"twin", "hidden", "walk", "missing", "_init", "clash", "unsigned", "union clash"})
            EXPECT_EQ(answer(indexed, name), answer(File::open(path(input)), name)) << input << ": " << name;
    }
}

TEST_F(ApiReading, ANameMeansItsDefaultVersion) {
    write("v.map", "V1 { global: f; g; local: *; }; V2 { global: f; } V1;");
    compile("v.c", R"(__attribute__((symver("f@V1"))) char old(void) { return 1; }
                      __attribute__((symver("f@@V2"))) long now(void) { return 2; }
                      short g;)",
            "gcc -g -fPIC -shared -Wl,--version-script=v.map -o dwarf.so");
    sh("cp dwarf.so ctf.so; symtype encode ctf.so --format ctf --into ctf.so; strip ctf.so");
    for (const char* name : {"dwarf.so", "ctf.so"}) {
        sh(fmt::format("cp {} lib.so", name));
        const File file = File::open(path(name));
        EXPECT_EQ(file.symbol_type("f").declaration(), "long int(void)") << name;
        EXPECT_EQ(file.symbol_type("f@V1").declaration(), "char(void)") << name;
        EXPECT_EQ(file.symbol_type("f@V2").target().size(), 8) << name;
        for (const char* spelling : {"g@V1", "g@@V1"}) {
            EXPECT_EQ(file.symbol_type(spelling).size(), 2) << name;
            EXPECT_EQ(file.find_symbols(spelling).size(), 1) << name;
        }
        for (const char* absent : {"f@@V1", "f@V3", "g@V2", "g@"})
            EXPECT_FALSE(file.symbol_type(absent)) << absent;
        EXPECT_EQ(file.symbol_type(SymbolTable::Dynamic, index_in("dynsym", "f@V1")).declaration(),
                  "char(void)");
    }
}

TEST_F(ApiReading, KnowsTheQualifiedNamesOfCpp) {
    compile("a.cpp",
            "namespace net { short retries; int send(int) { return 0; } int send(char) { return 0; } }",
            "g++ -g -fPIC -shared -o lib.so");
    const File file = File::open(path("lib.so"));
    for (int round = 0; round < 20; ++round) {  // the later ones use an index
        EXPECT_EQ(file.symbol_type("net::retries").declaration(), "short int");
        EXPECT_FALSE(file.symbol_type("retries"));
        std::vector<std::string_view> names;
        for (const api::Symbol& symbol : file.find_symbols("net::send")) names.push_back(symbol.name);
        EXPECT_THAT(names, testing::ElementsAre("_ZN3net4sendEc", "_ZN3net4sendEi"));
    }
    EXPECT_REFUSED(file.symbol_type("net::send"), "several symbols are named 'net::send'");
}

TEST_F(ApiReading, DwarfIsReadOnlyForWhatBtfLacks) {
    const File whole = library(
        "gcc -g -fPIC -c a.c b.c; gcc -shared a.o b.o -o lib.so -Wl,--build-id=0xabcdef; symtype encode a.o "
        "--into lib.so;"
        "mkdir -p debug/.build-id/ab; objcopy --only-keep-debug lib.so debug/.build-id/ab/cdef.debug; strip "
        "-g lib.so");
    EXPECT_FALSE(whole.symbol_type("large"));
    const File file = File::open(path("lib.so"), {.debug_dirs = {path("debug")}});
    const api::Type walk = file.symbol_type("walk");
    EXPECT_EQ(file.type(walk.id()).members().at(0).name, "from");
    EXPECT_EQ(file.symbol_type("large").target().name(), "long int");
    EXPECT_EQ(file.find_types("double").size(), 1);
    // Each was read once, and is not sought again.
    sh("rm -r debug lib.so");
    EXPECT_EQ(file.symbol_type("hidden").name(), "double");
    EXPECT_EQ(file.symbol_type("walk"), walk);
}

TEST_F(ApiReading, OpensMemoryAndSplitBtf) {
    compile("base.c", "struct shared { int a; } first;", "gcc -g -c");
    compile("mod.c", "struct shared { int a; } second;", "gcc -g -c");
    sh("symtype encode base.o -o base.btf; symtype encode mod.o --base base.btf -o mod.btf; xz mod.btf");
    std::string bytes = read("mod.btf.xz");
    EXPECT_REFUSED(File::from_memory(bytes.data(), bytes.size()), "base");
    const File file = File::from_memory(bytes.data(), bytes.size(), {.bases = {path("base.btf")}});
    bytes.assign(bytes.size(), 0);
    EXPECT_EQ(file.symbol_type("second").id(), File::open(path("base.btf")).symbol_type("first").id());
    EXPECT_REFUSED(File::from_memory(nullptr, 0), "(memory): the file is empty");
    EXPECT_REFUSED(File::open(path("mod.c")), "mod.c: not an ELF file");
    EXPECT_REFUSED(api::Type().size(), "no type was given");
}

TEST_F(ApiReading, ComparesTypesAndFiles) {
    compile("old.c", "struct s { int a; }; int f(struct s* p) {} int gone; static int own; int* q = &own;",
            "gcc -g -w -fPIC -shared -o old.so");
    compile("new.c", "struct s { long a; }; int f(struct s* p) {} static long own; int* q = (int*)&own;",
            "gcc -g -w -fPIC -shared -o new.so");
    const File before = File::open(path("old.so"));
    const File after = File::open(path("new.so"));
    const std::vector<api::Change> changes = api::compare(before.symbol_type("f"), after.symbol_type("f"));
    ASSERT_THAT(lines_of(changes), ElementsAre("struct s size!", "struct s member-type!"));
    EXPECT_THAT(run("symtype diff old.so new.so").out, HasSubstr(changes[1].text));
    EXPECT_THAT(lines_of(api::compare(before.symbol_type("gone"), after.symbol_type("f"))),
                ElementsAre("int type!"));
    EXPECT_THAT(lines_of(api::compare(before.type(0), after.symbol_type("q"))), ElementsAre("void type!"));
    EXPECT_THAT(api::compare(before.type(0), after.type(0)), IsEmpty());

    EXPECT_THAT(lines_of(api::diff(before, after)),
                ElementsAre("struct s size!", "struct s member-type!", "gone removed!"));
    EXPECT_THAT(lines_of(api::diff(before, after, {.names = {"gone"}})), ElementsAre("gone removed!"));
    EXPECT_THAT(lines_of(api::diff(before, after, {.private_symbols = true})),
                testing::Contains(HasSubstr("own type")));
    EXPECT_REFUSED(api::diff(before, after, {.names = {"typo"}}), "no symbol or type is named 'typo'");
}

TEST_F(ApiReading, EncodesAsTheCommandDoes) {
    library("gcc -g -fPIC -c a.c b.c; gcc -shared a.o b.o -o lib.so");
    for (const auto& [name, format] : {std::pair("btf", api::Format::Btf), {"ctf", api::Format::Ctf}}) {
        sh(
            fmt::format("cp lib.so ours.so; cp lib.so theirs.so; symtype encode a.o b.o --format {0} -o raw;"
                        "symtype encode a.o b.o --format {0} --into theirs.so",
                        name));
        const std::vector<uint8_t> bytes = api::encode({path("a.o"), path("b.o")}, {.format = format}).bytes;
        EXPECT_EQ(std::string(bytes.begin(), bytes.end()), read("raw"));
        EXPECT_THAT(api::encode_into(path("ours.so"), {path("a.o"), path("b.o")}, {.format = format}),
                    IsEmpty());
        sh("cmp ours.so theirs.so");
    }
    EXPECT_REFUSED(api::encode({}), "no inputs");
    EXPECT_REFUSED(api::encode({path("a.o")}, {.variables = true}), "for CTF");
    EXPECT_REFUSED(api::encode({path("a.o")}, {.distill = true}), "needs a base");
}

}  // namespace
}  // namespace symtype::test
