#include <bpf/btf.h>
#include <random>

#include "harness/libbpf_btf.h"
#include "harness/workspace.h"

namespace symtype::test {
namespace {

class Compiled : public Workspace {
public:
    LibbpfBtf encode(const std::vector<std::string>& units) {
        for (size_t at = 0; at < units.size(); ++at) write(fmt::format("u{}.c", at), units[at]);
        sh("gcc -g -c u*.c; symtype encode u*.o -o out.btf");
        return LibbpfBtf(path("out.btf"));
    }
};

TEST_F(Compiled, AForwardOfAnAmbiguousNameIsBoundOnlyThroughItsHolder) {
    const std::string holder = "struct holder { struct twin *twin; } ";
    const LibbpfBtf btf =
        encode({"struct twin { int a; }; " + holder + "seen;", "struct twin { char b; } other;",
                holder + "blind; struct lonely { struct twin *twin; } lonely;"});
    EXPECT_EQ(btf["struct twin"], "1 {b: char @0} | 4 {a: int @0}");
    EXPECT_EQ(btf["struct holder"], "8 {twin: struct twin* @0}");
    EXPECT_EQ(btf["struct lonely"], "8 {twin: fwd struct twin* @0}");
}

TEST_F(Compiled, AHolderSeenWithTwoDefinitionsKeepsItsForward) {
    const std::string holder = "struct holder { struct twin *twin; } ";
    const LibbpfBtf btf = encode({"struct twin { int a; }; " + holder + "one;",
                                  "struct twin { char b; }; " + holder + "two;", holder + "blind;"});
    EXPECT_EQ(btf["struct holder"],
              "8 {twin: fwd struct twin* @0} | 8 {twin: struct twin* @0} | 8 {twin: struct twin* @0}");
}

TEST_F(Compiled, AForwardIsNotBoundToAnotherKindOfTag) {
    const LibbpfBtf btf = encode({"union u *p; struct s *q; enum e *r;",
                                  "struct u { int a; } a; struct s { int b; } b; enum e { E } e;"});
    EXPECT_EQ(btf["var p"], "global fwd union u*");
    EXPECT_EQ(btf["var q"], "global struct s*");
    EXPECT_EQ(btf["enum e"], "4 {E = 0}");
}

TEST_F(Compiled, LibbpfFindsNothingLeftToMerge) {
    constexpr uint32_t kTags = 12;
    for (uint32_t seed = 1; seed <= 3; ++seed) {
        std::mt19937 random(seed);
        std::vector<std::string> units(5);
        for (uint32_t tag = 0; tag < kTags; ++tag) {
            const std::string body = fmt::format("struct s{} {{ struct s{} *a; union {{ struct s{} *b[2]; ",
                                                 tag, random() % kTags, random() % kTags);
            for (size_t at = 0; at < units.size(); ++at) {
                units[at] += body + fmt::format("{} c; }}; }} v{}_{};\n", random() % 20 == 0 ? "char" : "int",
                                                at, tag);
            }
        }
        const LibbpfBtf ours = encode(units);
        const uint32_t count = ours.type_count();
        ASSERT_EQ(btf__dedup(ours.get(), nullptr), 0);
        EXPECT_EQ(ours.type_count(), count) << seed;

        // Nor does it keep more types apart, when it merges the units by itself.
        sh("for o in u*.o; do symtype encode $o -o $o.btf; done");
        const LibbpfBtf theirs(path("u0.o.btf"));
        for (size_t at = 1; at < units.size(); ++at) {
            ASSERT_GT(btf__add_btf(theirs.get(), LibbpfBtf(path(fmt::format("u{}.o.btf", at))).get()), 0);
        }
        ASSERT_EQ(btf__dedup(theirs.get(), nullptr), 0);
        EXPECT_EQ(theirs.lines(), ours.lines()) << seed;
        EXPECT_EQ(theirs.type_count(), count) << seed;
    }
}

}  // namespace
}  // namespace symtype::test
