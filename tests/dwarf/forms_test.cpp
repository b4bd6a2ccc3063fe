// However one program's DWARF is written and packed, it gives the same types and symbols.
#include "harness/libbpf_btf.h"
#include "harness/workspace.h"

namespace symtype::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAreArray;

/// What tests/fixtures/first.c and second.c define, on a target whose `long` has this many bits.
std::vector<std::string> expected_lines(int word, int double_alignment = 64) {
    const int colour = 2 * word + 96;
    const int choice = colour + 32;
    const int name = choice + 64 + word;
    const int wide = (name + 112 + double_alignment - 1) / double_alignment * double_alignment;
    return {
        "enum colour: 4 {RED = 0, GREEN = 5, BLUE = -1}",
        "enum wide: 8 {HUGE_VALUE = 4294967296}",
        "func entry: global (hidden: struct hidden*, index: int) -> int",
        "func helper: static (local: struct local volatile*) -> int",
        "func helper: static (local: struct local volatile*, step: int) -> char",
        "func measure: global (shape: struct shape const*, out: union number*) -> int",
        fmt::format("struct hidden: {} {{owner: struct shape* @0, bytes: char[0] @{}}}", word / 8, word),
        "struct local: 2 {one: char @0, two: char @8}",
        "struct local: 4 {only_here: int @0}",
        fmt::format("struct shape: {} {{next: struct shape* @0, secret: struct hidden* @{}, "
                    "serial: u64 const volatile @{}, visible: unsigned int:1 @{}, layer: unsigned int:5 @{}, "
                    "tilt: signed char:3 @{}, colour: enum colour @{}, "
                    "union 8 {{struct 4 {{width: short @0, height: short @16}} @0, radius: double @0}} @{}, "
                    "draw: ((struct shape const*, ...) -> int)* @{}, name: char[7][2] @{}, "
                    "wide: enum wide @{}}}",
                    wide / 8 + 8, word, 2 * word, 2 * word + 64, 2 * word + 65, 2 * word + 72, colour, choice,
                    choice + 64, name, wide),
        "typedef u64: unsigned long long",
        "union number: 4 {whole: int @0, real: float @0}",
        "var calls: static short volatile",
        "var last_error: global int",
        "var limits: global long const[3]",
        "var origin: global struct shape",
        "var state: static struct local volatile",
        "var state: static struct local volatile",
    };
}

/// Without the scalars and sections, and with gcc's spellings turned into clang's.
std::vector<std::string> source_lines(const LibbpfBtf& btf) {
    std::vector<std::string> lines;
    for (std::string line : btf.lines()) {
        if (line.starts_with("int ") || line.starts_with("float ") || line.starts_with("datasec ")) continue;
        for (const auto& [from, to] : {std::pair<std::string, std::string>{"short int", "short"},
                                       {"long long unsigned int", "unsigned long long"},
                                       {"long int const[3] const", "long const[3]"},
                                       {"volatile const", "const volatile"}}) {
            for (size_t at = 0; (at = line.find(from)) != std::string::npos;)
                line.replace(at, from.size(), to);
        }
        lines.push_back(line);
    }
    return lines;
}

struct Recipe {
    const char* name;
    const char* commands;  ///< They make `input`.
    const char* proof;     ///< A pattern in what readelf says of it, which shows that the form is in use.
    int word = 64;
    int double_alignment = 64;
};

class Forms : public WorkspaceWith<Recipe> {
public:
    Forms() { sh(fmt::format("cp {}/{{shapes.h,first.c,second.c}} .", source_path("tests/fixtures"))); }
};

TEST_P(Forms, GiveTheSameTypesAndSymbols) {
    const Recipe& recipe = GetParam();
    sh(fmt::format(R"(
        gcc_link() {{ gcc -g -fPIC -shared -nostdlib first.c second.c -o input "$@"; }}
        clang_link() {{ clang-19 -g -fPIC -shared -nostdlib -fuse-ld=lld first.c second.c -o input "$@"; }}
        cross() {{ clang-19 -g -c first.c second.c --target="$@"; llvm-ar-19 rc input first.o second.o; }}
        {})",
                   recipe.commands));
    EXPECT_THAT(run("readelf -hSW --debug-dump=info,abbrev input").out, testing::ContainsRegex(recipe.proof));
    sh("symtype encode input -o out.btf");
    EXPECT_THAT(source_lines(LibbpfBtf(path("out.btf"))),
                UnorderedElementsAreArray(expected_lines(recipe.word, recipe.double_alignment)));
    // The queries read less of the DWARF than `encode` does.
    EXPECT_THAT(sh("symtype layout input hidden --first"), testing::StartsWith("struct hidden: "));
    EXPECT_THAT(sh("symtype layout input shape --first"), testing::StartsWith("struct shape: "));
    for (const char* name : {"local", "shape", "number"}) {
        EXPECT_EQ(sh(fmt::format("symtype layout input {} --nested | sort", name)),
                  sh(fmt::format("symtype layout out.btf {} --nested | sort", name)));
    }
}

INSTANTIATE_TEST_SUITE_P(
    Gcc, Forms,
    testing::ValuesIn(std::vector<Recipe>{
        {"Dwarf2", "gcc_link -gdwarf-2", "Version: +2"},
        {"Dwarf2Strict", "gcc_link -gdwarf-2 -gstrict-dwarf", "Version: +2"},
        {"Dwarf3", "gcc_link -gdwarf-3 -O1", "Version: +3"},
        {"Dwarf4", "gcc_link -gdwarf-4", "DW_AT_bit_offset"},
        {"Dwarf5", "gcc_link -gdwarf-5", "DW_FORM_implicit_const"},
        {"Optimised", "gcc_link -O2 -ffunction-sections -fdata-sections -g3", "DW_AT_entry_pc|call_site"},
        {"Dwarf64", "gcc_link -gdwarf64", "64-bit"},
        {"Dwarf64Version4", "gcc_link -gdwarf64 -gdwarf-4", "64-bit"},
        {"TypeUnits4", "gcc_link -gdwarf-4 -fdebug-types-section", "debug_types"},
        {"TypeUnits5", "gcc_link -fdebug-types-section", "DW_UT_type"},
        {"TypeUnitsInObjects", "gcc -g -fdebug-types-section -c *.c; ar rc input *.o", "DW_UT_type"},
        {"TypeUnitsInPartialLink", "gcc -g -gdwarf-4 -fdebug-types-section -r *.c -o input", "debug_types"},
        {"Lto", "gcc_link -flto -O1", "DW_FORM_ref_addr"},
        {"LtoPartitions", "gcc_link -flto -flto-partition=max", "DW_FORM_ref_addr"},
        {"FatLtoObjects", "gcc -g -flto -ffat-lto-objects -c *.c; ar rc input *.o", "gnu.debuglto"},
        {"Dwz", "gcc_link; dwz input", "DW_TAG_partial_unit"},
        {"DwzAltFile", "gcc_link; cp input twin; dwz -m shared.debug input twin", "gnu_debugaltlink"},
        {"DwzSupplement", "gcc_link; cp input twin; dwz -5 -m shared.debug input twin", "debug_sup"},
        {"Split4", "gcc_link -gsplit-dwarf -gdwarf-4", "DW_AT_GNU_dwo_name"},
        {"Split5", "gcc_link -gsplit-dwarf -O1", "DW_UT_skeleton"},
        {"SplitTypeUnits", "gcc_link -gsplit-dwarf -fdebug-types-section", "DW_UT_skeleton"},
        {"SplitObjects", "gcc -g -gsplit-dwarf -c *.c; ar rc input *.o", "DW_UT_skeleton"},
        {"Package4", "gcc_link -gsplit-dwarf -gdwarf-4 -fdebug-types-section; dwp -e input; rm *.dwo",
         "DW_AT_GNU_dwo_name"},
        {"Zlib", "gcc_link -gz=zlib", "debug_info .* C "},
        {"Zstd", "gcc_link; objcopy --compress-debug-sections=zstd input", "debug_info .* C "},
        {"Zdebug", "gcc_link; objcopy --compress-debug-sections=zlib-gnu input", "zdebug_info"},
        {"ZlibObject", "gcc -g -gz -r *.c -o input", "debug_info .* C "},
        {"ZdebugObject", "gcc -g -r *.c -o input; objcopy --compress-debug-sections=zlib-gnu input",
         "zdebug_info"},
        {"Archive", "gcc -g -c *.c; mv first.o a_rather_long_member_name.o; ar rcs input *.o shapes.h",
         "long_member_name"},
        {"BsdArchive", "gcc -g -c *.c; llvm-ar-19 --format=bsd rcs input *.o", ""},
        {"ThinArchive", "mkdir sub; (cd sub; gcc -g -c ../*.c); ar rcsT input sub/*.o", "sub/first.o"},
        {"DebugLink",
         "gcc_link; objcopy --only-keep-debug input i.debug; strip input; "
         "objcopy --add-gnu-debuglink=i.debug input; mkdir .debug; mv i.debug .debug",
         "gnu_debuglink"},
        {"DebugFileAlone", "gcc_link; objcopy --only-keep-debug input", "text +NOBITS"},
        {"ManySections",
         "gcc -g -S first.c; "
         "(seq 66000 | sed 's/.*/.section .s&,\"a\"/'; sed 's/^\\t.text/.section .text.late,\"ax\"/' "
         "first.s) "
         "| as -o first.o; gcc -g -c second.c; ar rcS input first.o second.o",
         "symtab_shndx"},
        {"Gzip", "gcc_link; gzip input; mv input.gz input", "^$"},
        {"Xz", "gcc_link; xz input; mv input.xz input", "^$"},
        {"ZstdFile", "gcc_link; zstd -q input; mv input.zst input", "^$"},
        {"I386", "gcc -m32 -g -fno-pic -c *.c; ar rc input *.o", "80386", 32, 32},
        {"X32", "gcc -mx32 -g -c *.c; ar rc input *.o", "ELF32", 32},
    }),
    kByName);

INSTANTIATE_TEST_SUITE_P(
    Clang, Forms,
    testing::ValuesIn(std::vector<Recipe>{
        {"Dwarf2", "clang_link -gdwarf-2", "Version: +2"},
        {"Dwarf3", "clang_link -gdwarf-3", "Version: +3"},
        {"Dwarf4", "clang_link -gdwarf-4", "Version: +4"},
        {"Dwarf5", "clang_link -gdwarf-5", "DW_FORM_strx1"},
        {"Optimised", "clang_link -O2 -ffunction-sections", "DW_FORM_loclistx"},
        {"Dwarf64", "clang_link -gdwarf64", "64-bit"},
        {"Lto", "clang_link -flto -O1", "DW_FORM_addrx"},
        {"ThinLto", "clang_link -flto=thin -O1", "DW_FORM_addrx"},
        {"Dwz", "clang_link -gdwarf-4; cp input twin; dwz -m shared.debug input twin", "gnu_debugaltlink"},
        {"Split4", "clang_link -gsplit-dwarf -gdwarf-4", "DW_AT_GNU_dwo_name"},
        {"Split5", "clang_link -gsplit-dwarf -O1", "DW_UT_skeleton"},
        {"Split64", "clang_link -gsplit-dwarf -gdwarf64", "DW_UT_skeleton"},
        {"SplitSingle", "clang-19 -g -gsplit-dwarf=single -fPIC -c *.c; ld.lld-19 -shared *.o -o input",
         "DW_UT_skeleton"},
        {"Package5", "clang_link -gsplit-dwarf; llvm-dwp-19 -e input -o input.dwp; rm *.dwo",
         "DW_UT_skeleton"},
        {"ZstdObjects", "cross x86_64-linux-gnu -gz=zstd", "debug_info .* C "},
        {"I386", "cross i386-linux-gnu", "80386", 32, 32},
        {"Arm", "cross armv7-linux-gnueabihf", "ARM", 32},
        {"Thumb", "cross thumbv7-linux-gnueabihf -gdwarf-4", "ARM", 32},
        {"ThumbLinked", "clang_link --target=thumbv7-linux-gnueabihf", "ARM", 32},
        {"ArmBigEndian", "cross armebv7-linux-gnueabi -gdwarf-4", "big endian", 32},
        {"Arm64", "cross aarch64-linux-gnu", "AArch64"},
        {"Arm64BigEndian", "cross aarch64_be-linux-gnu", "big endian"},
        {"S390x", "cross s390x-linux-gnu", "S/390"},
        {"S390xDwarf2", "cross s390x-linux-gnu -gdwarf-2", "S/390"},
        {"S390xSplit", "clang_link --target=s390x-linux-gnu -gsplit-dwarf -gz", "S/390"},
        {"Ppc", "cross powerpc-linux-gnu", "PowerPC", 32},
        {"PpcLittleEndian", "cross powerpcle-linux-gnu", "little endian", 32},
        {"Ppc64", "cross powerpc64-linux-gnu", "opd"},
        {"Ppc64LittleEndian", "cross powerpc64le-linux-gnu", "PowerPC64"},
        {"Riscv32", "cross riscv32-linux-gnu -gdwarf-4", "RISC-V", 32},
        {"Riscv64", "cross riscv64-linux-gnu -O1", "RISC-V"},
    }),
    kByName);

using DebugFiles = Workspace;

TEST_F(DebugFiles, AreFoundByBuildIdAndMustMatch) {
    compile("a.c", "long answer(char c) { return c; }", "gcc -g -shared -Wl,--build-id=0xabcdef0123 -o a.so");
    sh("mkdir -p d/.build-id/ab; objcopy --only-keep-debug a.so d/.build-id/ab/cdef0123.debug; strip a.so");
    EXPECT_TRUE(failed_with(run("symtype encode a.so -o a.btf"), 2, {"a.so", "no DWARF"}));
    sh("symtype encode a.so --debug-dir d -o a.btf");
    EXPECT_EQ(LibbpfBtf(path("a.btf"))["func answer"], "global (c: char) -> long int");

    compile("b.c", "int answer(void) { return 1; }", "gcc -g -shared -o d/.build-id/ab/cdef0123.debug");
    EXPECT_TRUE(failed_with(run("symtype encode a.so --debug-dir d -o a.btf"), 2, {"a.so", "cdef0123"}));
}

TEST_F(DebugFiles, ALinkToAnotherBuildIsRefused) {
    compile("a.c", "int one;", "gcc -g -shared -Wl,--build-id=none -o a.so");
    sh("objcopy --only-keep-debug a.so a.debug; strip a.so; objcopy --add-gnu-debuglink=a.debug a.so");
    compile("b.c", "long one;", "gcc -g -shared -Wl,--build-id=none -o a.debug");
    EXPECT_TRUE(failed_with(run("symtype encode a.so -o a.btf"), 2, {"a.so", "a.debug"}));
}

TEST_F(DebugFiles, AMissingOrStaleCompanionIsNamed) {
    compile("a.c", "struct s { long a, b, c; } one;", "gcc -g -gsplit-dwarf -c");
    sh("cp a.o old.o; sed -i s/long/char/ a.c; gcc -g -gsplit-dwarf -c a.c");
    EXPECT_TRUE(failed_with(run("symtype encode old.o -o a.btf"), 2, {"old.o", "a.dwo", "another build"}));
    EXPECT_TRUE(failed_with(run("rm a.dwo; symtype encode a.o -o a.btf"), 2, {"a.o", "a.dwo", "not found"}));
    sh("gcc -g -shared a.c -o a.so; cp a.so b.so; dwz -m shared.debug a.so b.so; rm shared.debug");
    EXPECT_TRUE(failed_with(run("symtype encode a.so -o a.btf"), 2, {"a.so", "shared.debug"}));
}

TEST_F(DebugFiles, SlimLtoObjectsStillGiveTheirTypes) {
    compile("a.c", "struct s { char c; } one;", "gcc -g -flto -c");
    sh("symtype encode a.o -o a.btf");
    EXPECT_THAT(LibbpfBtf(path("a.btf")).all("struct s"), ElementsAre("1 {c: char @0}"));
}

}  // namespace
}  // namespace symtype::test
