#include <filesystem>
#include <random>

#include "api/encode_btf.h"
#include "harness/workspace.h"
#include "kernel/pahole_policy.h"
#include "open/btf_input.h"
#include "symbols/every_symbol.h"

namespace symtype::test {
namespace {

using BadInput = Workspace;

TEST_F(BadInput, IsNamedWithItsCauseAndChangesNothing) {
    compile("a.c", "struct s { int a; } v;", "gcc -g -c");
    sh("gcc -c a.c -o bare.o; symtype encode a.o -o a.btf; : >empty; head -c 900 a.o >cut.o; head -c 50 "
       "a.btf >cut.btf;"
       "gzip <a.o >a.gz; head -c 200 a.gz >cut.gz; ar rc a.a a.o; head -c 900 a.a >cut.a; mkdir folder; echo "
       "old >out;"
       "objcopy --dump-section .debug_info=info a.o; printf '\\177' | dd of=info bs=1 seek=12 conv=notrunc;"
       "objcopy --update-section .debug_info=info a.o code.o;"
       "ar rc two.a a.o bare.o; head -c -$(($(stat -c %s bare.o) + 60)) two.a >one.a");
    const std::vector<std::array<std::string_view, 3>> cases{
        {"missing", "missing", "No such file"},
        {"folder", "folder", "directory"},
        {"empty", "empty", "is empty"},
        {"a.c", "a.c", "not an ELF file"},
        {"bare.o", "bare.o", "no DWARF"},
        {"a.o cut.o", "cut.o", "truncated"},
        {"cut.btf", "cut.btf", "truncated"},
        {"cut.gz", "cut.gz", "truncated"},
        {"cut.a", "cut.a", "truncated"},
        {"code.o", "code.o: .debug_info+0xc", "abbreviation"},
        {"one.a", "one.a", "truncated archive"},
        {"a.o --base a.c", "a.c", "not BTF"},
        {"a.o --base bare.o", "bare.o", "no BTF"},
    };
    for (const auto& [arguments, place, cause] : cases) {
        EXPECT_TRUE(failed_with(run(fmt::format("symtype encode {} -o out", arguments)), 2, {place, cause}));
    }
    EXPECT_EQ(read("out"), "old\n");
    EXPECT_TRUE(failed_with(run("symtype-pahole -J cut.o"), 2, {"cut.o", "truncated"}));
    EXPECT_TRUE(failed_with(run("symtype-pahole -J --btf_base a.c a.o"), 2, {"a.c", "not BTF"}));
}

struct Sample {
    const char* name;
    const char* commands;  ///< They make `damaged`, and `input` and `base` where it is not the input itself.
};

/// Runs in this process, so that thousands of files take seconds. SYMTYPE_DAMAGE_ROUNDS asks for more.
class Damage : public WorkspaceWith<Sample> {
public:
    /// The message, or nothing if it worked.
    std::string encode(bool as_pahole) {
        try {
            BtfRequest request{.inputs = {path(exists("input") ? "input" : "damaged")}};
            if (exists("base")) request.loading.base = open_btf_bases(std::vector{path("base")});
            request.distill = exists("base") && as_pahole;
            request.loading.make_policy = [=](const ObjectFiles& files) {
                if (!as_pahole) return every_symbol_policy(files);
                return kernel::pahole_policy(files, {.all_variables = true},
                                             [&] { return open_btf(files.program->image(), nullptr); });
            };
            BtfOutput output = encode_btf(request).value();
            if (as_pahole && read("damaged").starts_with(ELFMAG))
                BtfTarget(path("damaged")).write(std::move(output));
            return "";
        } catch (const Error& error) {
            return error.what();
        }
    }
};

TEST_P(Damage, EndsInAResultOrAMessageThatNamesAFile) {
    sh(fmt::format("cp {}/{{shapes.h,first.c,second.c,layouts.cpp}} .; {}", source_path("tests/fixtures"),
                   GetParam().commands));
    const std::string whole = read("damaged");
    ASSERT_EQ(encode(false), "");
    const char* wanted = std::getenv("SYMTYPE_DAMAGE_ROUNDS");
    const uint64_t rounds = wanted != nullptr ? std::stoul(wanted) : 300;
    uint64_t refused = 0;
    for (uint64_t seed = 0; seed < rounds; ++seed) {
        std::mt19937_64 random(seed);
        std::string bytes = whole;
        for (uint64_t changes = 1 + random() % 4; changes > 0; --changes) {
            const size_t at = random() % bytes.size();
            const std::array<uint64_t, 5> values{0, 0xff, 0x80, random(), uint8_t(bytes[at]) + 1U};
            const size_t count = std::min<size_t>(random() % 6 == 0 ? 8 : 1, bytes.size() - at);
            bytes.replace(at, count, count, static_cast<char>(values[random() % values.size()]));
        }
        if (seed % 10 == 0) bytes.resize(random() % bytes.size());
        std::filesystem::remove(path("damaged"));
        write("damaged", bytes);
        const std::string message = encode(seed % 3 == 0);
        if (message.empty()) continue;
        ++refused;
        ASSERT_THAT(message, testing::HasSubstr(path(""))) << "seed " << seed;
        ASSERT_TRUE(read("damaged") == bytes) << "seed " << seed;
    }
    EXPECT_GT(refused, rounds / 10);
}

INSTANTIATE_TEST_SUITE_P(
    Seeded, Damage,
    testing::ValuesIn(std::vector<Sample>{
        {"GccObject", "gcc -g -O2 -r first.c second.c -o damaged"},
        {"ClangBigEndian", "clang-19 --target=powerpc-linux-gnu -g -O1 -c first.c -o damaged"},
        {"CxxTypeUnits", "clang++-19 -w -std=c++20 -g -fdebug-types-section layouts.cpp -o damaged"},
        {"Lto", "gcc -g -O1 -flto -fPIC -shared -nostdlib -Wl,-N first.c second.c -o damaged"},
        {"DwzAltFile",
         "gcc -g -fPIC -shared first.c second.c -o input; cp input twin; dwz -m damaged input twin"},
        {"Package",
         "clang-19 -g -O1 -gsplit-dwarf -fPIC -shared first.c second.c -o input; llvm-dwp-19 -e input -o "
         "damaged; rm *.dwo; ln -s damaged input.dwp"},
        {"CompressedArchive", "gcc -g -gz -c first.c second.c; ar rc damaged *.o"},
        {"Btf", "gcc -g -c first.c second.c; symtype encode *.o --layout -o damaged"},
        {"Base",
         "gcc -g -c first.c second.c; symtype encode first.o -o damaged; ln -s damaged base; mv second.o "
         "input"},
        {"Distilled",
         "gcc -g -c first.c second.c; symtype encode first.o -o base; as /dev/null -o damaged; symtype "
         "encode second.o --base base --distill --into damaged"},
    }),
    kByName);

}  // namespace
}  // namespace symtype::test
