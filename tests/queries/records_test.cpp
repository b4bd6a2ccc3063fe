// Questions about BTF that is made by hand: odd, from the future, or broken.

#include <fmt/format.h>
#include <random>

#include "btf/view.h"
#include "harness/workspace.h"
#include "open/btf_source.h"
#include "queries/btf_blob.h"
#include "types/print/c_header.h"
#include "types/print/declaration.h"
#include "types/print/dot.h"
#include "types/print/graph_dump.h"
#include "types/query/layout.h"
#include "types/query/reach.h"
#include "types/query/uses.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;
using enum btf::RecordKind;
using Records = Workspace;

BtfBlob every_kind() {
    BtfBlob blob;
    const uint32_t a = blob.text("a");
    blob.add(Ptr, "", 4);
    blob.add(Array, "", 0, {1, 1, 2});
    blob.add(Struct, "s", 24, {a, 2, 0, 0, 5, 64, a, 1, 3U << 24 | 128}, 0, true);
    blob.add(Union, "", 8, {a, 3, 0});
    blob.add(Enum, "e", 4, {a, UINT32_MAX}, 0, true);
    blob.add(Fwd, "u", 0, {}, 0, true);
    blob.add(Const, "", 1);
    blob.add(Typedef, "t", 8);
    blob.add(FuncProto, "", 1, {a, 2, 0, 0});
    blob.add(Func, "f", 10, {}, 1);
    blob.add(Var, "v", 9, {0});
    blob.add(Datasec, ".data", 8, {12, 4, 4});
    blob.add(Float, "double", 8);
    blob.add(DeclTag, "tag", 11, {UINT32_MAX});
    blob.add(TypeTag, "user", 1);
    blob.add(Enum64, "big", 8, {a, 0, 1U << 31});
    return blob;
}

TEST_F(Records, TheRawDumpIsBpftoolsText) {
    for (const ByteOrder order : {ByteOrder::Little, ByteOrder::Big}) {
        write("a.btf", every_kind().bytes(order));
        EXPECT_EQ(sh("symtype dump a.btf"),
                  "[1] INT 'int' size=4 bits_offset=0 nr_bits=32 encoding=SIGNED\n"
                  "[2] PTR '(anon)' type_id=4\n"
                  "[3] ARRAY '(anon)' type_id=1 index_type_id=1 nr_elems=2\n"
                  "[4] STRUCT 's' size=24 vlen=3\n\t'a' type_id=2 bits_offset=0\n\t'(anon)' type_id=5 "
                  "bits_offset=64\n"
                  "\t'a' type_id=1 bits_offset=128 bitfield_size=3\n"
                  "[5] UNION '(anon)' size=8 vlen=1\n\t'a' type_id=3 bits_offset=0\n"
                  "[6] ENUM 'e' encoding=SIGNED size=4 vlen=1\n\t'a' val=-1\n"
                  "[7] FWD 'u' fwd_kind=union\n"
                  "[8] CONST '(anon)' type_id=1\n"
                  "[9] TYPEDEF 't' type_id=8\n"
                  "[10] FUNC_PROTO '(anon)' ret_type_id=1 vlen=2\n\t'a' type_id=2\n\t'(anon)' type_id=0\n"
                  "[11] FUNC 'f' type_id=10 linkage=global\n"
                  "[12] VAR 'v' type_id=9, linkage=static\n"
                  "[13] DATASEC '.data' size=8 vlen=1\n\ttype_id=12 offset=4 size=4 (VAR 'v')\n"
                  "[14] FLOAT 'double' size=8\n"
                  "[15] DECL_TAG 'tag' type_id=11 component_idx=-1\n"
                  "[16] TYPE_TAG 'user' type_id=1\n"
                  "[17] ENUM64 'big' encoding=UNSIGNED size=8 vlen=1\n\t'a' val=9223372036854775808ULL\n");
        EXPECT_EQ(sh("symtype verify a.btf"), "a.btf: valid BTF, 17 types\n");
    }
}

TEST_F(Records, AKindFromTheFutureIsSteppedOver) {
    BtfBlob blob;
    const uint32_t future = blob.add(btf::RecordKind{21}, "site", 7, {1, 2, 3, 4, 5}, 2);
    const uint32_t pointer = blob.add(Ptr, "", future);
    blob.add(Struct, "after", 16, {blob.text("x"), 1, 0, blob.text("p"), pointer, 64});
    write("a.btf", blob.bytes());
    EXPECT_TRUE(failed_with(run("symtype dump a.btf"), 2, {"type 2", "kind 21"}));
    blob.layout = std::string(21 * 4, '\0') + std::string("\x04\x08\0\0", 4);
    blob.longer_header = "more";
    for (const ByteOrder order : {ByteOrder::Little, ByteOrder::Big}) {
        write("a.btf", blob.bytes(order));
        EXPECT_THAT(sh("symtype dump a.btf"),
                    HasSubstr("[2] UNKNOWN 'site'\n[3] PTR '(anon)' type_id=2\n[4] STRUCT 'after'"));
        EXPECT_THAT(sh("symtype dump a.btf --json"),
                    HasSubstr(R"({"id":2,"kind":"unknown","name":"site","number":21})"));
        EXPECT_EQ(sh("symtype layout a.btf after --at 8"), "p: <unknown kind 21> *, 8 bytes at 8\n");
        sh("symtype dump a.btf --format c | gcc -fsyntax-only -x c -");
        EXPECT_THAT(run("symtype verify a.btf").out, HasSubstr("kind 21 is not known"));
    }
    blob.longer_header.clear();
    write("a.btf", blob.bytes());
    EXPECT_TRUE(failed_with(run("symtype encode a.btf -o b.btf"), 2, {"kind 21", "renumbered"}));
}

TEST_F(Records, VerifyGivesTheReason) {
    const auto expect_reason = [&](std::string_view reason, auto spoil) {
        BtfBlob blob;
        spoil(blob);
        write("a.btf", blob.bytes());
        const Outcome outcome = run("symtype verify a.btf");
        EXPECT_EQ(outcome.status, 1) << reason;
        EXPECT_THAT(outcome.out, HasSubstr(reason));
    };
    expect_reason("[2] PTR '(anon)': it refers to type 9", [](BtfBlob& b) { b.add(Ptr, "", 9); });
    expect_reason("'a b', is not an identifier", [](BtfBlob& b) { b.add(Typedef, "a b", 1); });
    expect_reason("part of itself", [](BtfBlob& b) { b.add(Struct, "s", 4, {0, 2, 0}); });
    expect_reason("member 'm' ends at bit 40",
                  [](BtfBlob& b) { b.add(Struct, "s", 4, {b.text("m"), 1, 8}); });
    expect_reason("has 33 bits", [](BtfBlob& b) { b.add(Struct, "s", 8, {0, 1, 33U << 24}, 0, true); });
    expect_reason("has no size", [](BtfBlob& b) { b.add(Var, "v", b.add(Fwd, "s", 0), {0}); });
    expect_reason("4 GiB", [](BtfBlob& b) { b.add(Array, "", 0, {1, 1, 1U << 30}); });
    expect_reason("parameter 1 has no name",
                  [](BtfBlob& b) { b.add(Func, "f", b.add(FuncProto, "", 0, {0, 1})); });
    expect_reason("but its variable 4",
                  [](BtfBlob& b) { b.add(Datasec, ".d", 4, {b.add(Var, "v", 1, {0}), 0, 2}); });
    expect_reason("takes no tags", [](BtfBlob& b) { b.add(DeclTag, "t", 1, {UINT32_MAX}); });
    expect_reason("passes the end", [](BtfBlob& b) { b.words.pop_back(); });
    expect_reason("limit of 32", [](BtfBlob& b) {
        for (uint32_t id = 2; id <= 34; ++id) b.add(Ptr, "", id == 34 ? 1 : id + 1);
    });
}

TEST_F(Records, LoopsAndExplosionsAreRefused) {
    BtfBlob loop;
    loop.add(Ptr, "", 2);
    loop.add(Var, "v", 2, {0});
    loop.add(Struct, "s", 4, {loop.text("m"), 4, 0});
    write("loop.btf", loop.bytes());
    for (const char* command : {"type loop.btf v", "layout loop.btf s --nested", "layout loop.btf s --at 0",
                                "find loop.btf --contains int"})
        EXPECT_TRUE(failed_with(run(fmt::format("symtype {}", command)), 2, {"loop.btf", "loop"}));
    EXPECT_TRUE(failed_with(run("symtype dump loop.btf --format c"), 2, {"needs its own definition"}));
    BtfBlob wide;
    for (uint32_t id = 1; id < 60; ++id) wide.add(Union, "", 4, {0, id, 0, 0, id, 0});
    wide.add(Typedef, "t", 60);
    write("wide.btf", wide.bytes());
    EXPECT_TRUE(failed_with(run("symtype layout wide.btf t"), 2, {"unfolds past the limit"}));
}

TEST_F(Records, LongChainsOfDefinitionsNeedNoStack) {
    BtfBlob blob;
    const uint32_t member = blob.text("m");
    for (uint32_t id = 2; id <= 20000; ++id)
        blob.add(Struct, fmt::format("s{}", id), 4, {member, id == 20000 ? 1 : id + 1, 0});
    write("a.btf", blob.bytes());
    EXPECT_EQ(sh("symtype dump a.btf --format c | grep -c '^struct s.* {'"), "19999\n");
}

/// Any mutant gets an answer or an Error, and one that verify accepts gets answers.
TEST(Mutants, NeverCrashAQuery) {
    std::mt19937 random(1);
    unsigned valid = 0;
    for (unsigned round = 0; round < 3000; ++round) {
        BtfBlob blob = every_kind();
        for (size_t left = 1 + random() % 2; left > 0; --left) {
            uint32_t& word = blob.words[random() % blob.words.size()];
            word = static_cast<uint32_t>(random() % 2 == 0 ? random() % 19 : word ^ 1U << random() % 32);
        }
        const Blob image = Blob::copy_of({"mutant"}, as_bytes(blob.bytes()));
        const bool is_valid = verify_btf(image, {}, btf::Rules::Loaded).problems.empty();
        valid += is_valid ? 1 : 0;
        TextOutput out([](std::string_view) {});
        try {
            const auto source = open_btf_source(image, {});
            const TypeGraph& graph = *source->graph();
            const std::vector<TypeId> all = types_from(graph, TypeId{1});
            source->dump_raw(types_needed_by(graph, all), out);
            write_json(graph, all, "BTF", out);
            for (const Relation relation : {Relation::Contains, Relation::PointsTo, Relation::Takes})
                find_uses(graph, {relation, {TypeId{1}}}, "mutant");
            for (const TypeId id : all) members_at(graph, id, 9, "mutant");
            write_dot(graph, all, 2, out, "mutant");
            write_c_header(graph, {}, out, "mutant");
        } catch (const Error& error) {
            // The kernel allows loops through pointers that have no name to close them with.
            if (is_valid) {
                EXPECT_THAT(error.what(), testing::ContainsRegex("loop|own definition|unfolds")) << round;
            }
        }
    }
    EXPECT_GT(valid, 300U);
    EXPECT_LT(valid, 2000U);
}

}  // namespace
}  // namespace symtype::test
