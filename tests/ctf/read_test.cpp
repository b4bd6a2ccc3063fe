// The reader and the look-up, on what gcc and GNU ld write and on damaged copies of it.
#include <fmt/format.h>
#include <random>
#include <set>

#include "api/encode_ctf.h"
#include "ctf/symbol_lookup.h"
#include "ctf_workspace.h"

namespace symtype::test {
namespace {

/// A file, opened for look-ups.
struct Opened {
    explicit Opened(const std::string& path, ctf::Archive::Scope scope = ctf::Archive::Scope::Everything)
        : archive(std::make_shared<const ctf::Archive>(
              std::make_shared<const object::ElfFile>(Blob::open(path)), scope)),
          view(archive),
          lookup(*archive) {}

    [[nodiscard]] ctf::TypeRef by_name(std::string_view name) const {
        const ctf::SymbolEntry* entry = lookup.by_name(name);
        return entry != nullptr ? entry->type : ctf::TypeRef{};
    }
    /// Of data, its size; of a function, that of its result. Zero if it has no type.
    [[nodiscard]] uint64_t size_of(ctf::TypeRef found) const {
        if (!found) return 0;
        const TypeId id = view.find(found);
        return view.size_of(view.type(id).kind == Kind::Prototype ? view.type(id).target : id).value_or(0);
    }
    /// The same for each symbol of this name, by index.
    [[nodiscard]] std::multiset<uint64_t> sizes_by_index(std::string_view name) const {
        std::multiset<uint64_t> sizes;
        for (uint32_t index = 0; index < lookup.symbol_count(); ++index) {
            if (lookup.tables().symbol(index).name == name) sizes.insert(size_of(lookup.by_index(index)));
        }
        return sizes;
    }

    std::shared_ptr<const ctf::Archive> archive;
    ctf::View view;
    ctf::SymbolLookup lookup;
};

using Sizes = std::multiset<uint64_t>;
using CtfRead = CtfWorkspace;

TEST_F(CtfRead, LookUpIsTheSameForEveryFormOfTable) {
    std::string common = "short f(void) {} struct s { int i; } one;";
    for (int i = 0; i < 20; ++i) common += fmt::format("double v{};", i);
    objects({common, "struct s { char c[3]; } two; struct s* g(void) {}"});
    sh("ld -shared a.o b.o -o linked.so; ld -r a.o b.o -o partial.o; ld.gold -shared a.o b.o -o gold.so");
    sh("cp gold.so ours.so; symtype encode a.o b.o --format ctf --into ours.so");
    for (const char* file : {"linked.so", "partial.o", "gold.so", "ours.so", "a.o"}) {
        const Opened opened(path(file));
        std::map<std::string, uint64_t> expected{{"f", 2}, {"one", 4}, {"v19", 8}};
        if (file != std::string("a.o")) expected.insert({{"two", 3}, {"g", 8}});
        for (const auto& [name, size] : expected) {
            EXPECT_EQ(opened.size_of(opened.by_name(name)), size) << file << ": " << name;
            EXPECT_EQ(opened.sizes_by_index(name), Sizes{size}) << file << ": " << name;
        }
        EXPECT_FALSE(opened.by_name("absent"));
        EXPECT_FALSE(opened.lookup.by_index(0));
        EXPECT_FALSE(opened.lookup.by_index(1U << 20));
    }
}

TEST_F(CtfRead, ANameMeansItsDefaultVersionAndAForwardItsChildsDefinition) {
    write("map", "V1 { global: *; }; V2 {} V1;");
    library({R"(char a(void) {} double b(void) {} __asm__(".symver a, f@V1\n.symver b, f@@V2");
                struct s { int i; }* cursor; __thread short each;)",
             "struct s { char c; } other;"},
            "gcc -gctf", "ld --version-script map");
    const Opened opened(path("lib.so"));
    EXPECT_EQ(opened.size_of(opened.by_name("f")), 8);
    EXPECT_EQ(opened.sizes_by_index("f"), (Sizes{1, 8}));
    EXPECT_EQ(opened.sizes_by_index("each"), Sizes{2});
    const ctf::TypeRef cursor = opened.by_name("cursor");
    const TypeId forward = opened.view.type(opened.view.find(cursor)).target;
    EXPECT_EQ(opened.view.size_of(forward), std::nullopt);
    EXPECT_EQ(opened.view.size_of(opened.view.resolve_forward(forward, cursor.dict)), 4);
}

TEST_F(CtfRead, ChildrenWithoutSymbolsCanBeLeftOut) {
    const std::string files = objects({"struct s { int i; } one;", "static struct s { short h; } hidden;",
                                       "struct s { char c[3]; } three;"});
    sh(fmt::format(
        "ld -shared {0} -o theirs.so; cp theirs.so ours.so; symtype encode {0} --format ctf --into ours.so",
        files));
    for (const char* file : {"theirs.so", "ours.so"}) {
        const Opened opened(path(file), ctf::Archive::Scope::Symbols);
        EXPECT_EQ(opened.archive->entries().size() + 1, Opened(path(file)).archive->entries().size()) << file;
        EXPECT_EQ(opened.sizes_by_index("one"), Sizes{4}) << file;
        EXPECT_EQ(opened.size_of(opened.by_name("three")), 3) << file;
    }
}

TEST_F(CtfRead, OnlyAnOldGccsArraysAreTurnedRound) {
    objects({"int grid[2][3];"});
    const auto outer_count = [&](const std::string& file) {
        const Opened opened(path(file));
        return opened.view.type(opened.view.find(opened.by_name("grid"))).size;
    };
    sh(R"(ld -shared a.o -o lib.so; printf 'GCC: (GNU) 14.1.0\0' >new; objcopy --update-section .comment=new a.o new.o)");
    EXPECT_EQ(outer_count("a.o"), 2);
    EXPECT_EQ(outer_count("lib.so"), 2);
    EXPECT_EQ(outer_count("new.o"), 3);
}

class CtfDamage : public CtfWorkspace {
protected:
    /// gcc's dict for a small unit.
    std::string dict() const {
        objects(
            {"struct s { int bits : 3; struct s* next; char name[2][4]; } v; enum e { A } e; int f(int a, "
             "...) { return a; }"});
        sh("objcopy --dump-section .ctf=a.ctf a.o");
        return read("a.ctf");
    }
    testing::AssertionResult refused(const std::string& bytes, std::string_view cause) const {
        write("bad.ctf", bytes);
        return failed_with(run("symtype encode bad.ctf --format ctf -o out.ctf"), 2, {"bad.ctf", cause});
    }
    static uint32_t word_at(const std::string& bytes, size_t offset) {
        return load<uint32_t>(as_bytes(bytes).data() + offset, kHostOrder);
    }
    static std::string with_word(std::string bytes, size_t offset, uint32_t word) {
        std::memcpy(bytes.data() + offset, &word, sizeof word);
        return bytes;
    }
};

TEST_F(CtfDamage, EachFaultIsNamed) {
    const std::string good = dict();
    const size_t types = ctf::kHeaderSize + word_at(good, 40);
    EXPECT_TRUE(refused(good.substr(0, good.size() - 1), "truncated"));
    EXPECT_TRUE(refused(good.substr(0, 20), "truncated"));
    EXPECT_TRUE(refused(with_word(good, 0, 0x0203dff2), "version byte is 3"));
    EXPECT_TRUE(refused(with_word(good, 0, 0x4204dff2), "unknown flags"));
    EXPECT_TRUE(refused(with_word(good, 0, 0x0304dff2), "zlib"));
    EXPECT_TRUE(refused(with_word(with_word(good, 0, 0x0304dff2), 48, 1U << 31), "past their limit"));
    EXPECT_TRUE(refused(with_word(good, 8, 1), "its parent"));
    EXPECT_TRUE(refused(with_word(good, 24, 1U << 20), "overlap"));
    EXPECT_TRUE(refused(with_word(good, 32, word_at(good, 32) - 4), "its index has"));
    EXPECT_TRUE(refused(with_word(good, ctf::kHeaderSize, 999), "type 0x3e7"));
    EXPECT_TRUE(refused(with_word(good, types, 1U << 20), "past the end of the strings"));
    EXPECT_TRUE(refused(with_word(good, types, ctf::kExternalBit | 1), ".strtab"));
    EXPECT_TRUE(refused(with_word(good, types + 4, 40U << 26), "unknown kind 40"));
    EXPECT_TRUE(refused(with_word(good, types + 4, ctf::make_info(ctf::RecordKind::Struct, true, 9999)),
                        "past the end of the types"));
    EXPECT_TRUE(refused(good + "junk", "magic number"));
    EXPECT_FALSE(exists("out.ctf"));
}

TEST_F(CtfDamage, SunsFormatIsToldApart) {
    const std::string sun = std::string("\xf1\xcf\x02\x00", 4) + std::string(32, '\0');
    EXPECT_TRUE(refused(sun, "illumos"));
    objects({"int a;"}, "gcc");
    sh("objcopy --add-section .SUNW_ctf=bad.ctf a.o");
    EXPECT_TRUE(failed_with(run("symtype encode a.o -o out.btf"), 2, {"a.o", ".SUNW_ctf"}));
}

TEST_F(CtfDamage, TablesThatFollowAnotherFileAreRefused) {
    library({"int a, b, c, d;"});
    compile("other.c", "int a;", "gcc -shared -nostdlib -o other.so");
    sh("objcopy --dump-section .ctf=lib.ctf lib.so; objcopy --add-section .ctf=lib.ctf other.so");
    EXPECT_TRUE(
        failed_with(run("symtype encode other.so -o out"), 2, {"other.so", "does not fit", "4 entries"}));
    EXPECT_TRUE(failed_with(run("symtype encode lib.ctf -o out"), 2, {"lib.ctf", ".dynsym", "not there"}));
}

TEST_F(CtfDamage, RandomDamageGivesAnErrorOrCtfThatReadsBack) {
    std::vector<std::string> originals{dict()};
    compile("b.c", "struct s { char c; } w; typedef const struct s* p; p q;", "gcc -gctf -c");
    sh("symtype encode a.o b.o --format ctf -o both.ctfa");
    originals.push_back(read("both.ctfa"));
    std::mt19937 random(1);
    int refusals = 0;
    constexpr int kRounds = 1500;
    for (int round = 0; round < kRounds; ++round) {
        std::string bytes = originals[random() % 2];
        for (int i = 0; i < 2; ++i)
            bytes[random() % bytes.size()] = static_cast<char>(random() % 3 == 0 ? random() : random() % 16);
        write("bad.ctf", bytes);
        std::vector<uint8_t> written;
        try {
            written = encode_ctf({.inputs = {path("bad.ctf")}}).ctf;
        } catch (const Error&) {
            ++refusals;
            continue;
        }
        write("good.ctf", as_text(written));
        ASSERT_NO_THROW(encode_ctf({.inputs = {path("good.ctf")}})) << "round " << round;
    }
    EXPECT_GT(refusals, kRounds / 10);
    EXPECT_LT(refusals, kRounds * 9 / 10);
}

}  // namespace
}  // namespace symtype::test
