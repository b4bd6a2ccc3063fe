// Input that is made to exhaust time, memory or the stack. docs/limits.md says what is promised.

#include <elf.h>

#include "harness/workspace.h"
#include "queries/btf_blob.h"
#include "reliability/sanitizers.h"
#include "reliability/tangled_types.h"
#include "support/bytes.h"

namespace symtype::test {
namespace {

using btf::RecordKind;
using Link = TangledTypes::Link;
using testing::HasSubstr;

class Limits : public Workspace {
public:
    void SetUp() override {
        if (kSanitized) GTEST_SKIP() << "sanitizers cannot run under these caps";
    }

    /// Three seconds of processor time leave room for a slow machine.
    [[nodiscard]] Outcome run_capped(std::string_view command) const {
        return run(fmt::format("ulimit -t 3 -v 400000 -s 1024; {}", command));
    }

    void expect_refusal(std::string_view command, std::initializer_list<std::string_view> parts) const {
        EXPECT_TRUE(
            failed_with(run_capped(command), command.starts_with("symtype-objtool") ? 255 : 2, parts));
    }

    void assemble(std::string_view source) const { compile("a.s", source, "as -o a.o"); }
};

struct Tangle {
    const char* name;
    TangledTypes types;
    const char* refusal;  ///< Of the C header of the BTF; empty if there is one.
};

class Tangles : public Limits, public testing::WithParamInterface<Tangle> {};

TEST_P(Tangles, AreAnsweredOrRefusedByName) {
    const std::array<std::string, 3> files = {"t.btf", "t.ctf", "t.o"};
    write("t.btf", GetParam().types.btf());
    write("t.ctf", GetParam().types.ctf());
    compile("t.s", GetParam().types.dwarf(), "as -o t.o");
    const Outcome header = run_capped("symtype dump t.btf --format c >/dev/null");
    EXPECT_TRUE(failed_with(header, *GetParam().refusal == 0 ? 0 : 2, {GetParam().refusal}));

    // Past the readers, the formats share all code. So they take turns.
    size_t turn = std::strlen(GetParam().name);
    for (const char* command : {"dump $f root --format dot", "type $f --all", "layout $f root --nested",
                                "layout $f root --at 0", "find $f --contains int", "diff $f $f --all-types",
                                "encode $f -o out", "encode $f --format ctf -o out"}) {
        const std::string& file = files[turn++ % files.size()];
        const Outcome outcome = run_capped(fmt::format("f={}; symtype {} >/dev/null", file, command));
        EXPECT_TRUE(outcome.status < 2 || failed_with(outcome, 2, {file + ": "}))
            << outcome.command << outcome.err;
    }
}

constexpr unsigned kLong = 20000;
constexpr const char* kTooDeep = "nested deeper than the limit of 256";
constexpr const char* kTooMany = "unfolds past the limit";
constexpr const char* kEndless = "needs its own definition";
INSTANTIATE_TEST_SUITE_P(Each, Tangles,
                         testing::ValuesIn(std::vector<Tangle>{
                             {"Pointers", {Link::Pointer, kLong}, kTooDeep},
                             {"Typedefs", {Link::Typedef, kLong}, kTooDeep},
                             {"Arrays", {Link::Array, kLong}, kTooDeep},
                             {"Structs", {Link::Struct, kLong}, ""},
                             {"AnonymousStructs", {Link::AnonymousStruct, kLong}, kTooDeep},
                             {"Prototypes", {Link::Prototype, kLong}, kTooDeep},
                             {"PointerLoop", {Link::Pointer, 2, true}, kEndless},
                             {"TypedefLoop", {Link::Typedef, 2, true}, kEndless},
                             {"QualifierLoop", {Link::Const, 2, true}, kEndless},
                             {"ArrayLoop", {Link::Array, 2, true}, kEndless},
                             {"StructLoop", {Link::Struct, 2, true}, kEndless},
                             {"AnonymousStructLoop", {Link::AnonymousStruct, 2, true}, kEndless},
                             {"DoublingStructs", {Link::Struct, 60, false, 2}, ""},
                             {"DoublingAnonymousStructs", {Link::AnonymousStruct, 60, false, 2}, kTooMany},
                             {"DoublingPrototypes", {Link::Prototype, 60, false, 2}, kTooMany},
                         }),
                         kByName);

TEST_F(Limits, BombsAreRefusedInEachContainer) {
    for (const char* packer : {"gzip", "zstd", "xz -0", "lz4", "lz4 -l"}) {
        // Streams that follow each other are one file, and much quicker to make.
        sh(fmt::format("head -c 4M /dev/zero | {} >piece; cat $(yes piece | head -50) >bomb", packer));
        // With what follows, the whole file has a limit of 384 MiB. Its start has its own.
        sh("head -c 3M /dev/zero | tr '\\0' x >>bomb");
        EXPECT_TRUE(failed_with(run("symtype dump bomb"), 2, {"bomb", "limit of 128 MiB"})) << packer;
    }
    std::vector<uint8_t> image = {'M', 'Z', 0, 0, 'z', 'i', 'm', 'g', 16, 0, 0, 0};
    append_sized(image, 4, read("bomb").size(), ByteOrder::Little);
    write("vmlinuz", std::string(as_text(image)) + read("bomb"));
    for (const char* command : {"check vmlinuz", "encode vmlinuz -o out", "verify vmlinuz"})
        EXPECT_TRUE(failed_with(run(fmt::format("symtype {}", command)), 2, {"vmlinuz", "limit of 128 MiB"}));
}

TEST_F(Limits, StatedSizesAreRefusedUnread) {
    // The cap leaves no room to expand them.
    sh("head -c 4M /dev/zero >zeros");
    for (const char* packer : {"zstd", "xz -0"}) {
        sh(fmt::format("{} -c zeros >piece; cat $(yes piece | head -50) >bomb", packer));
        expect_refusal("(ulimit -v 60000; symtype dump bomb)", {"bomb", "limit of 128 MiB"});
    }
    sh(R"(python3 -c 'import struct, sys
dict = bytes(8) + b"\xf2\xdf\4\3" + bytes(44) + struct.pack("<I", 100 << 20)
sys.stdout.buffer.write(struct.pack("<9Q", 0x8b47f2a4d7623eeb, 2, 2, 40, 72, 0, 0, 0, 60) + dict * 2)' >a.ctf)");
    expect_refusal("(ulimit -v 60000; symtype dump a.ctf)", {"a.ctf", "limit of 128 MiB"});
}

TEST_F(Limits, CompressedSectionsShareOneLimit) {
    sh("head -c 1M /dev/zero | zstd >piece; cat $(yes piece | head -100) >packed");
    const auto section = [](std::string_view name, std::string_view size) {
        return fmt::format(".section {}, \"0x800\"; .long 2, 0; .quad {}, 1; .incbin \"packed\"\n", name,
                           size);
    };
    assemble(section(".debug_info", "1 << 40") + ".section .debug_abbrev; .byte 0\n");
    expect_refusal("symtype type a.o --all", {"a.o: .debug_info", "limit of 128 MiB"});
    assemble(section(".debug_info", "100 << 20") + section(".debug_str", "100 << 20"));
    expect_refusal("symtype encode a.o -o out", {"a.o", "limit of 128 MiB"});
    assemble(section(".debug_str", "100 << 20"));
    sh("ar qS a.a a.o a.o");
    expect_refusal("symtype encode a.a -o out", {"a.a", "limit of 128 MiB"});
}

TEST_F(Limits, CompressedDictsShareOneLimit) {
    sh(R"(python3 -c 'import struct, sys, zlib
dict = b"\xf2\xdf\4\3" + bytes(44) + struct.pack("<I", 8 << 20) + zlib.compress(bytes(8 << 20))
sys.stdout.buffer.write(dict * 60)' >a.ctf)");
    expect_refusal("symtype dump a.ctf", {"a.ctf", "limit of 128 MiB"});
}

TEST_F(Limits, APackedFileNeedsNoRoomForItsWholeLimit) {
    compile("a.c", "int value;", "gcc -g -c");
    EXPECT_EQ(sh("gzip a.o; ulimit -v 60000; symtype type a.o.gz value"), "int value;\n");
}

TEST_F(Limits, SectionsMayNotShareTheirBytes) {
    assemble(".section .a; .skip 10000\n.section .b; .byte 0\n.section .c; .byte 0\n");
    std::string bytes = read("a.o");
    const size_t headers = load<uint64_t>(&as_bytes(bytes)[offsetof(Elf64_Ehdr, e_shoff)], ByteOrder::Little);
    const std::string large = bytes.substr(headers + 4 * sizeof(Elf64_Shdr), sizeof(Elf64_Shdr));
    write("a.o", bytes.replace(headers + 5 * sizeof(Elf64_Shdr), 2 * large.size(), large + large));
    expect_refusal("symtype check a.o", {"a.o", "sections overlap"});
}

TEST_F(Limits, AThinArchiveNamesOnlyFiles) {
    sh("as /dev/null -o a.o; ar rcT a.a a.o; rm a.o; mkfifo a.o");
    expect_refusal("symtype dump a.a", {"a.a", "a.o is not a regular file"});
}

TEST_F(Limits, CodeThatWouldTakeQuadraticTimeIsRefused) {
    sh(R"(seq 10000 | sed 's/.*/.type f&, @function; f&: nop; .size f&, 10002 - &/; $a ret' | as -o a.o)");
    expect_refusal("symtype check a.o", {"a.o", "share so much code"});

    assemble(
        R"(.type f, @function; f: .rept 10000; cmp $9999, %rdi; ja 1f; jmp *3f(,%rdi,8); 1:; .endr; 2: ret
                .size f, . - f; .section .rodata; 3: .rept 10000; .quad 2b; .endr
                )");
    EXPECT_THAT(run_capped("symtype check a.o").out, HasSubstr("[too-complex]"));
    expect_refusal("symtype-objtool --kernel 7.2 --orc a.o", {"a.o", "limit of 4194304 cases"});

    assemble(".section .eh_frame, \"a\"; .long 2012, 0; .byte 1, 0, 1, 0x78, 16, 0, 0, 0; .skip 2000\n");
    expect_refusal("symtype unwind a.o", {"a.o: .eh_frame+0xd", "limit of 1024 bytes"});
}

TEST_F(Limits, ManyUnitsMayHaveALargeAbbreviationCode) {
    assemble(R"(.section .debug_abbrev; .rept 2; .byte 0xff,0xff,0x3f,0x24,0,0,0, 1,0x11,0,0,0, 0; .endr
                .section .debug_info; .rept 30000; .irp table, 0, 13
                .long 8; .short 4; .long \table; .byte 8, 1; .endr; .endr
                )");
    expect_refusal("symtype encode a.o -o out", {"a.o", "has no type information"});
}

class Namesakes : public Limits {
public:
    /// Units that each have a static `x` of a type of their own. Their sizes grow up to `largest`.
    void assemble_statics(std::string_view file, std::string_view section, std::string_view location,
                          int largest) const {
        std::string source = fmt::format(R"(
            .section .debug_abbrev; .byte 1,0x11,1,3,8,0,0, 2,0x24,0,3,8,0x0b,5,0x3e,0x0b,0,0
            .byte 3,0x34,0,3,8,0x49,0x11,2,0x18,0,0, 0
            .macro unit number, size
            .file "{0}"; .section .debug_info; 0: .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1; .asciz "{0}"
            3: .byte 2; .asciz "t\number"; .short \size; .byte 5, 3; .asciz "x"; .byte 3b - 0b, {2}; .byte 0; 2:
            .section {1}; .type x_\number, @object; x_\number: .skip 1; .size x_\number, \size
            .endm
        )",
                                         file, section, location);
        for (int i = 1; i <= 20000; ++i) source += fmt::format("unit {}, {}\n", i, std::min(i, largest));
        assemble(source);
        sh(R"(sed -i 's/x_\([0-9]\)/x\x00\1/g' a.o)");  // an assembler takes each name only once
    }

    static constexpr const char* kSample =
        "symtype type a.o --all | cut -d' ' -f1-3 | sed -n '1p; 7000p; $p'";
};

TEST_F(Namesakes, ThreadLocalsAreBoundInLinearTime) {
    assemble_statics("a.c", R"(.tbss, "awT", @nobits)", "6, 0x0c, 0, 0, 0, 0, 0xe0", 19999);
    EXPECT_EQ(run_capped(kSample).out, "t1 x; /*\nt7000 x; /*\n/* x: unknown\n");
}

TEST_F(Namesakes, StaticsFindTheirUnitsInCtf) {
    assemble_statics(R"(a\number\().c)", ".data", R"(9, 3; .quad x_\number)", 8);
    sh("symtype encode a.o --format ctf --variables --into a.o; strip -g --keep-file-symbols a.o");
    EXPECT_EQ(run_capped(kSample).out, "t1 x; /*\nt7000 x; /*\nt20000 x; /*\n");
}

TEST_F(Limits, ALongChainOfTypedefsIsFollowedOnce) {
    BtfBlob blob;
    uint32_t type = 1;
    for (uint32_t link = 1; link <= 100000; ++link) {
        type = blob.add(RecordKind::Typedef, "t", type);
        if (link % 20000 == 0) type = blob.add(RecordKind::Array, "", 0, {type, 1, 3});
        if (link % 2 == 0) blob.add(RecordKind::Var, fmt::format("v{}", link), type, {1});
    }
    write("a.btf", blob.bytes());
    EXPECT_EQ(
        run_capped("symtype type a.btf --all --json | grep -o '\"size\": *[0-9]*' | tr -dc '0-9\\n' | uniq")
            .out,
        "4\n12\n36\n108\n324\n972\n");
    EXPECT_EQ(
        run_capped("symtype encode a.btf --format ctf -o a.ctf; symtype dump a.ctf | grep -ci typedef").out,
        "100000\n");
}

TEST_F(Limits, ALongNameMayNotBeUsedWithoutEnd) {
    const std::string name(1 << 20, 'x');
    const auto write_uses = [&](int uses) {
        BtfBlob blob;
        const uint32_t offset = blob.text(name);
        for (int i = 0; i < uses; ++i) blob.add(RecordKind::Struct, fmt::format("s{}", i), 4, {offset, 1, 0});
        write("a.btf", blob.bytes());
    };
    write_uses(2);
    EXPECT_EQ(sh("symtype dump a.btf | grep -c xxx"), "2\n");
    write_uses(200);
    expect_refusal("symtype encode a.btf -o out", {"a.btf", "long names", "limit of 128 MiB"});

    sh(R"(python3 -c 'import struct, sys
types = struct.pack("<3I", 1, 10 << 26, 0) * 1000
sys.stdout.buffer.write(b"\xf2\xdf\4\2" + bytes(40) + struct.pack("<2I", len(types), 500002) + types +
                        b"\0" + b"x" * 500000 + b"\0")' >a.ctf)");
    expect_refusal("symtype dump a.ctf", {"a.ctf", "long names", "limit of 128 MiB"});

    // Each local symbol has the name of its source file.
    assemble(fmt::format(".file \"{}\"; .data; .macro one; v\\@:\n.endm\n.rept 200; one; .endr\n", name));
    expect_refusal("symtype check a.o", {"a.o", "long names"});
}

TEST_F(Limits, ManyTypesOfOneNameFindTheirsInTheBase) {
    const auto write_typedefs = [&](const char* file, uint32_t first, uint32_t end, bool behind_tag) {
        BtfBlob blob;
        for (uint32_t count = first; count < end; ++count) {
            uint32_t type = blob.add(RecordKind::Array, "", 0, {1, 1, count});
            if (behind_tag) type = blob.add(RecordKind::Struct, "s", count * 4, {blob.text("m"), type, 0});
            blob.add(RecordKind::Typedef, "t", type);
        }
        write(file, blob.bytes());
        sh(fmt::format("symtype encode {0} -o {0}", file));
    };
    write_typedefs("base.btf", 1, 20000, false);
    write_typedefs("a.btf", 5, 20003, false);
    EXPECT_EQ(run_capped("symtype encode a.btf --base base.btf -o out; symtype dump out --base base.btf | "
                         "grep -o 'nr_elems=.*'")
                  .out,
              "nr_elems=20000\nnr_elems=20001\nnr_elems=20002\n");
    // Only their structs tell these apart, and a tag may be a forward on either side.
    write_typedefs("a.btf", 1, 5000, true);
    expect_refusal("symtype encode a.btf --base a.btf -o out", {"a.btf", "many types of one name", "limit"});
}

TEST_F(Limits, RunningOutOfMemoryIsAnError) {
    const std::string library = sh("g++ -print-file-name=libubsan.so | tr -d '\\n'");
    for (const char* command : {"encode $f -o out", "dump $f --format c", "diff $f $f", "check $f"}) {
        int refused = 0;
        for (int megabytes = 12; megabytes <= 36; megabytes += 6) {
            const Outcome outcome =
                run(fmt::format("f={}; ulimit -v {}000; symtype {} >/dev/null", library, megabytes, command));
            EXPECT_TRUE(outcome.status < 2 || failed_with(outcome, 2, {"out of memory"}))
                << outcome.command << outcome.err;
            refused += outcome.status == 2 ? 1 : 0;
        }
        EXPECT_GT(refused, 0) << command;
    }
}

}  // namespace
}  // namespace symtype::test
