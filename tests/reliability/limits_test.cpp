// Input that is made to exhaust time, memory or the stack. docs/limits.md says what is promised.

#include <elf.h>

#include "harness/workspace.h"
#include "reliability/sanitizers.h"
#include "reliability/tangled_types.h"
#include "support/bytes.h"

namespace symtype::test {
namespace {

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
        expect_refusal("symtype dump bomb", {"bomb", "limit of 128 MiB"});
    }
    std::vector<uint8_t> image = {'M', 'Z', 0, 0, 'z', 'i', 'm', 'g', 16, 0, 0, 0};
    append_sized(image, 4, read("bomb").size(), ByteOrder::Little);
    write("vmlinuz", std::string(as_text(image)) + read("bomb"));
    for (const char* command : {"check vmlinuz", "encode vmlinuz -o out", "verify vmlinuz"})
        expect_refusal(fmt::format("symtype {}", command), {"vmlinuz", "limit of 128 MiB"});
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

TEST_F(Limits, ThreadLocalsOfOneNameAreBoundInLinearTime) {
    // The first has a size of its own. The rest agree on their type.
    std::string source = R"(
        .section .debug_abbrev; .byte 1,0x11,1,3,8,0,0, 2,0x24,0,3,8,0x0b,0x0b,0x3e,0x0b,0,0
        .byte 3,0x34,0,3,8,0x49,0x11,2,0x18,0,0, 0
        .macro unit name, size, number
        .section .debug_info; 0: .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1; .asciz "a.c"
        3: .byte 2; .asciz "\name"; .byte \size, 5, 3; .asciz "x"; .byte 3b - 0b, 6, 0x0c, 0, 0, 0, 0, 0xe0, 0; 2:
        .section .tbss, "awT", @nobits; x.\number: .skip \size; .size x.\number, \size
        .endm
        .file "a.c"; unit char, 1, 0
    )";
    for (int i = 1; i <= 30000; ++i) source += fmt::format("unit int, 4, {}\n", i);
    assemble(source);
    EXPECT_EQ(run_capped("symtype type a.o --all | cut -d' ' -f1 | sort | uniq -c | tr -s ' '").out,
              " 1 char\n 30000 int\n");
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
