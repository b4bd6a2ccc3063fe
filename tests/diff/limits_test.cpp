#include "diff/diff_workspace.h"
#include "queries/btf_blob.h"

namespace symtype::test {
namespace {

using btf::RecordKind;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Limits : public DiffWorkspace {
public:
    /// Writes `old` and `new`. `fill` adds types on top of an integer, and returns that of a variable.
    void make(const std::function<uint32_t(BtfBlob&, uint32_t leaf, bool is_new)>& fill) const {
        for (const bool is_new : {false, true}) {
            BtfBlob blob;
            const uint32_t leaf = is_new ? blob.add(RecordKind::Int, "long", 8, {btf::kIntSigned | 64}) : 1;
            blob.add(RecordKind::Var, "root", fill(blob, leaf, is_new), {1});
            write(is_new ? "new" : "old", blob.bytes());
        }
    }
};

/// A walk that recursed would not fit in the small stack that these tests allow.
constexpr uint32_t kDepth = 25000;

TEST_F(Limits, ADeepChainOfStructsHasOneCauseAndAShortPath) {
    make([](BtfBlob& blob, uint32_t id, bool is_new) {
        for (uint32_t level = 0; level < kDepth; ++level)
            id = blob.add(RecordKind::Struct, fmt::format("s{}", level), is_new ? 8 : 4,
                          {blob.text("m"), id, 0});
        return id;
    });
    EXPECT_THAT(sh("ulimit -s 512; symtype diff old new || true"),
                AllOf(HasSubstr("Changed types (1)\n\nstruct s0: breaking, affects 1 symbol\n  via root -> "
                                "(24987 more) -> struct s12.m"),
                      HasSubstr(" and 24993 more")));
}

TEST_F(Limits, ADeepOrExponentialDeclarationIsComparedThoughNotPrinted) {
    make([](BtfBlob& blob, uint32_t id, bool) {
        for (uint32_t level = 0; level < kDepth; ++level)
            id = blob.add(RecordKind::Ptr, "", blob.add(RecordKind::FuncProto, "", id, {0, id, 0, id}));
        return id;
    });
    EXPECT_THAT(diff(), HasSubstr("! type <a type too deep to print> -> "));
    EXPECT_EQ(sh("ulimit -s 512; symtype diff new new"), "");
}

TEST_F(Limits, LoopsEndOrAreRefused) {
    make([](BtfBlob& blob, uint32_t, bool) { return blob.add(RecordKind::Ptr, "", blob.count + 1); });
    EXPECT_EQ(sh("symtype diff old new"), "");
    make([](BtfBlob& blob, uint32_t, bool is_new) {
        return blob.add(RecordKind::Struct, "self", is_new ? 8 : 4, {blob.text("m"), blob.count + 1, 0});
    });
    EXPECT_THAT(diff(), HasSubstr("struct self: breaking"));
    make([](BtfBlob& blob, uint32_t, bool) { return blob.add(RecordKind::Typedef, "t", blob.count + 1); });
    EXPECT_TRUE(failed_with(run("symtype diff old new"), 2, {"old: corrupt: type 2 is part of a loop"}));
    make([](BtfBlob& blob, uint32_t, bool) {
        return blob.add(RecordKind::Struct, "", 4, {0, blob.count + 1, 0});
    });
    EXPECT_TRUE(failed_with(run("symtype diff old new"), 2, {"old: type 2 is part of a loop"}));
}

TEST_F(Limits, RingsThatPairUpInEveryWayAreRefused) {
    make([](BtfBlob& blob, uint32_t, bool is_new) {
        const uint32_t first = blob.count + 1;
        const uint32_t length = is_new ? 2003 : 2011;
        for (uint32_t at = 1; at <= length; ++at) {
            std::vector<uint32_t> parameters(2000, first + at % length);
            for (size_t word = 0; word < parameters.size(); word += 2) parameters[word] = 0;
            blob.add(RecordKind::FuncProto, "", 0,
                     at % 16 == 0 ? parameters : std::vector{0U, parameters[1]});
        }
        return first;
    });
    EXPECT_TRUE(failed_with(run("symtype diff old new"), 2,
                            {"old: its types pair up with those of new", "limit of"}));
}

TEST_F(Limits, AnArrayThatPaholeFlattenedIsNoChange) {
    make([](BtfBlob& blob, uint32_t, bool is_new) {
        return blob.add(RecordKind::Array, "", 0, {1, 1, is_new ? 7U : 6U});
    });
    compile("a.c", "int root[2][1][3];", "gcc -g -c");
    EXPECT_EQ(sh("symtype diff a.o old; symtype diff old a.o"), "");
    EXPECT_THAT(diff("a.o new"), HasSubstr("type int[2][1][3] -> int[7]"));
}

TEST_F(Limits, NamesStayText) {
    make([](BtfBlob& blob, uint32_t leaf, bool) {
        return blob.add(RecordKind::Struct, "a\"\x1b[2J\xff", 8, {blob.text("m\n\\"), leaf, 0});
    });
    EXPECT_THAT(diff(), AllOf(Not(HasSubstr("\x1b")), HasSubstr("struct a\"\\x1b[2J"),
                              HasSubstr("m\\x0a\\: int -> long")));
    EXPECT_EQ(json("old new", "ascii([(n, f['changes'][0]['old']['name']) for n, f in found.items()])"),
              R"([('a"\x1b[2J\ufffd', 'm\n\\')])");
}

TEST_F(Limits, BadInputIsNamed) {
    build("int v;");
    sh("gcc -c old.c -o bare; head -c 300 new >cut");
    EXPECT_TRUE(failed_with(run("symtype diff old bare"), 2, {"bare: has no type information", "-g"}));
    EXPECT_TRUE(failed_with(run("symtype diff absent cut -j2"), 2, {"absent: cannot open"}));
    EXPECT_TRUE(failed_with(run("symtype diff old cut"), 2, {"cut: "}));
    EXPECT_TRUE(failed_with(run("symtype diff old"), 2, {"NEW is required"}));
}

}  // namespace
}  // namespace symtype::test
