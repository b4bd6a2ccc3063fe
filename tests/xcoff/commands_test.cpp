// The commands on XCOFF files, sound and unsound.

#include "aix.h"
#include "harness/libbpf_btf.h"
#include "object/archive.h"
#include "object/descriptors.h"
#include "object/xcoff/image.h"

namespace symtype::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Xcoff : public Workspace {
protected:
    void compile_symbols(int bits, std::string_view flags) const {
        sh(fmt::format("{} {} {}", aix_clang(bits), flags, source_path("tests/xcoff/data/symbols.c")));
    }

    /// A copy, named "bad", with other bytes at one place.
    void patch(std::string_view file, size_t offset, std::string_view bytes) const {
        write("bad", read(file).replace(offset, bytes.size(), bytes));
    }

    [[nodiscard]] size_t readobj_number(std::string_view options, std::string_view field) const {
        return std::stoul(sh(fmt::format("llvm-readobj-19 {} | sed -n 's/^ *{}: //p'", options, field)),
                          nullptr, 0);
    }
};

TEST_F(Xcoff, EachSymbolGetsItsTypeAndSize) {
    for (const int bits : {32, 64}) {
        for (const char* flags : {"-fno-data-sections", "-O2 -ffunction-sections"}) {
            SCOPED_TRACE(fmt::format("{} bits, {}", bits, flags));
            compile_symbols(bits, fmt::format("{} -o a.o", flags));
            EXPECT_EQ(
                sh(R"(symtype type a.o --all | sed 's| /\* entry.*||' | LC_ALL=C sort)"),
                "char odd[3];\nchar per_thread;\nconst char *concealed(void);\nconst char filed[5];\n"
                "const int table[3];\nint counter;\nint exactly8(int x);\nint exactly8.calls;\nint "
                "fallback;\n"
                "int helper(int x);\nint in_common;\nint other_name;\nint placed(void);\nint same_code(int "
                "x);\n"
                "long per_thread_zero;\nshort tucked_away;\nstruct mixed a_long_name_in_the_string_table;\n");
            // As labels, these have padding or a string behind them.
            EXPECT_EQ(sh("symtype type a.o odd table per_thread --json | grep -o 'size\": *[0-9]*' | tr -dc "
                         "'0-9\\n'"),
                      "3\n12\n1\n");
        }
    }
}

TEST_F(Xcoff, LayoutsAreLlvmDwarfdumps) {
    for (const int bits : {32, 64}) {
        compile_symbols(bits, "-o a.o");
        // DWARF 3 gives a bit-field's place within its unit, from the most significant bit.
        const std::string expected = sh(R"sh(
            llvm-dwarfdump-19 --name=mixed --show-children a.o | tr -d '()"' | awk '
                /DW_AT_name/ {name = $2} /DW_AT_bit_offset/ {bit = $2} /DW_TAG/ {bit = 0}
                /DW_AT_byte_size/ && name == "mixed" {print "size", $2}
                /DW_AT_data_member_location/ {print name, $2 "*8+" bit}' |
            while read -r name value; do echo $name $((value)); done)sh");
        EXPECT_THAT(expected, HasSubstr("\nd 32\n"));
        sh("symtype encode a.o -o a.btf; symtype encode a.o --format ctf -o a.ctf");
        for (const char* file : {"a.o", "a.btf", "a.ctf"}) {
            EXPECT_EQ(sh(fmt::format(R"sh(symtype layout {} mixed --json | tr '{{' '\n' | sed -nE '
                s/^"type".*"size":([0-9]+).*/size \1/p
                s/^"role":"member","path":"(\w+)".*"bit_offset":([0-9]+).*/\1 \2/p')sh",
                                     file)),
                      expected)
                << bits << ' ' << file;
        }
        EXPECT_EQ(LibbpfBtf(path("a.btf"))["func exactly8"], "global (x: int) -> int");
        EXPECT_EQ(sh("symtype type a.ctf concealed"), "const char *concealed(void);\n");
        EXPECT_THAT(sh("symtype find a.o --points-to mixed"), HasSubstr("struct mixed: next"));
        EXPECT_THAT(sh("symtype dump a.o mixed --format c"), HasSubstr("struct mixed *next;"));
    }
}

TEST_F(Xcoff, ProgramsReportEntryDescriptorAndToc) {
    for (const int bits : {32, 64}) {
        sh("cp " + aix_program(bits) + " program");
        const auto address_of = [&](std::string_view name) {
            return std::stoull(sh(fmt::format("llvm-nm-19 -X32_64 -g program | awk '$3 == \"{}\"'", name)),
                               nullptr, 16);
        };
        const size_t toc = readobj_number("--auxiliary-header program", "TOC anchor address");
        const std::string main =
            fmt::format("void main(int argc, char **argv); /* entry {:#x}, no descriptor, TOC {:#x} */\n",
                        address_of(".main"), toc);
        EXPECT_EQ(sh(fmt::format("symtype type program main {:#x}", address_of(".main") + 8)), main + main);
        EXPECT_THAT(sh("symtype type program main --json | tr -d ' '"), HasSubstr(R"("descriptor":null)"));
        const std::string start = fmt::format(
            "/* __start: unknown type */ /* entry {:#x}, descriptor {:#x}, TOC {:#x} */\n",
            address_of(".__start"), readobj_number("--auxiliary-header program", "Entry point address"), toc);
        EXPECT_EQ(run("symtype type program __start").out, start);
        EXPECT_EQ(sh("symtype encode program -o a.btf; symtype type a.btf main"),
                  "void main(int argc, char **argv);\n");

        // Without its symbol table, and then without DWARF too.
        patch("program", bits == 32 ? 12 : 20, std::string(4, '\0'));
        EXPECT_EQ(run("symtype type bad __start").out, start);
        patch("bad", 2, std::string{0, 4});
        EXPECT_TRUE(
            failed_with(run("symtype type bad main"), 2, {"bad", "no DWARF", "stripped", "loader symbols"}));
    }
}

TEST_F(Xcoff, DiffFollowsTypesAndLoaderSymbols) {
    compile("old.c", "int puts(const char *s) { return 0; } int unused; char a[3] = {1}; int b = 1;",
            aix_clang(64) + " -fno-data-sections");
    // Only the room behind `a` differs.
    sh(aix_clang(64) + " old.c -o same.o; symtype diff old.o same.o");
    compile("new.c", "int puts(long n) { return 0; } long unused;", aix_clang(64));
    EXPECT_THAT(run("symtype diff old.o new.o").out, AllOf(HasSubstr("puts"), HasSubstr("unused")));
    const Outcome narrowed = run("symtype diff old.o new.o --used-by " + aix_program(64));
    EXPECT_EQ(narrowed.status, 1) << narrowed.err;
    EXPECT_THAT(narrowed.out, AllOf(HasSubstr("puts"), Not(HasSubstr("unused"))));
}

TEST_F(Xcoff, ASharedObjectOffersItsLoadersExports) {
    // No linker for XCOFF is at hand, so a program is marked as shared, and its start as exported.
    sh("cp " + aix_program(64) + " program");
    patch("program", 18, "\x30");
    const size_t start = read("bad").find(std::string{0, 2, 0x21, 10});
    ASSERT_NE(start, std::string::npos);
    patch("bad", start + 2, "\x31");
    compile("other.c", "int other;", aix_clang(64));
    EXPECT_THAT(run("symtype diff bad other.o").out, AllOf(HasSubstr("Removed (1)"), HasSubstr("__start")));
}

TEST_F(Xcoff, AMixedArchiveIsReadInOneWidth) {
    compile("narrow.c", "long narrow;", aix_clang(32));
    compile("wide.c", "long wide;", aix_clang(64));
    sh("echo text >odd.txt; llvm-ar-19 --format=bigarchive rc both.a narrow.o odd.txt wide.o");
    sh("llvm-ar-19 --format=bigarchive rc narrow.a narrow.o");
    EXPECT_EQ(sh("env -u OBJECT_MODE symtype type both.a --all"), "long wide;\n");
    EXPECT_EQ(sh("OBJECT_MODE=32 symtype type both.a --all"), "long narrow;\n");
    EXPECT_EQ(sh("symtype encode narrow.a -o a.btf; symtype type a.btf --all"), "long narrow;\n");
}

TEST_F(Xcoff, ImportsAreChecked) {
    const auto compile_importer = [&](int bits, std::string_view text) {
        compile("user.c", fmt::format("#include <symtype/import.h>\n{}", text),
                fmt::format("{} -I {}", aix_clang(bits), source_path("include")));
    };
    for (const int bits : {32, 64}) {
        compile_symbols(bits, fmt::format("-fno-data-sections -o owner{}.o", bits));
        sh("llvm-ar-19 --format=bigarchive rc owner.a owner??.o");
    }
    for (const int bits : {32, 64}) {
        const std::string owner = fmt::format("owner{}.o", bits);
        compile_importer(bits,
                         "int helper(int); SYMTYPE_IMPORT(helper); extern char odd[3]; SYMTYPE_IMPORT(odd);");
        const std::string place = sh("symtype type " + owner + R"( helper | sed 's|.*/\* ||; s| \*/||')");
        for (const std::string& provider : {owner, std::string("owner.a")}) {
            EXPECT_THAT(sh("symtype import user.o --from " + provider),
                        AllOf(HasSubstr("int helper(int"), HasSubstr(place), HasSubstr("char odd[3];")));
        }
        compile_importer(
            bits, "long helper(int); SYMTYPE_IMPORT(helper); extern char odd[4]; SYMTYPE_IMPORT(odd);");
        EXPECT_TRUE(failed_with(run("symtype import user.o --from " + owner), 1,
                                {"long helper(int", "int helper(int", "odd[4]", "odd[3]"}));

        compile_importer(bits, R"(void start(int, char **); SYMTYPE_IMPORT_AS(start, "main", "hello.c");)");
        EXPECT_THAT(
            sh("symtype import user.o --from " + aix_program(bits)),
            HasSubstr(sh("symtype type " + aix_program(bits) + R"( main | sed 's|.*/\* ||; s| \*/||')")));
        compile_importer(bits, R"(int start(void); SYMTYPE_IMPORT_AS(start, "main", "");)");
        EXPECT_TRUE(
            failed_with(run("symtype import user.o --from " + aix_program(bits)), 1, {"void main(int"}));
    }
    compile("elf.c", "int main(void) { return 0; }", "clang-19 --target=powerpc64-linux-gnu -g -c");
    EXPECT_TRUE(failed_with(run("symtype import user.o --from elf.o"), 2, {"elf.o", "another machine"}));
}

TEST_F(Xcoff, IsNeverEditedOrDecoded) {
    compile_symbols(64, "-o a.o");
    sh("llvm-ar-19 --format=bigarchive rc a.a a.o; cp a.o o.orig; cp a.a a.orig");
    for (const char* command :
         {"symtype encode a.o --into a.o", "symtype encode a.o --format ctf --into a.o", "symtype check a.o",
          "symtype check a.a", "symtype unwind a.o -o a.o", "symtype unwind a.a -o a.a",
          "symtype unwind a.o --format orc", "symtype-pahole -J a.o",
          "symtype-pahole -J --btf_encode_detached=out a.o", "symtype-objtool --kernel 6.12 --orc a.o"}) {
        const Outcome outcome = run(command);
        EXPECT_NE(outcome.status, 0) << command;
        EXPECT_THAT(outcome.err, HasSubstr("is XCOFF")) << command;
    }
    sh("cmp a.o o.orig; cmp a.a a.orig; test ! -e out");
}

TEST_F(Xcoff, ErrorsNameItsOwnPlaces) {
    compile_symbols(32, "-o a.o");
    const auto refused = [&](size_t offset, std::string_view bytes,
                             std::initializer_list<std::string_view> parts) {
        patch("a.o", offset, bytes);
        return failed_with(run("symtype type bad --all"), 2, parts);
    };
    const size_t symbols = readobj_number("--file-headers a.o", "SymbolTableOffset");
    const size_t label =
        symbols +
        18 * std::stoul(
                 sh("llvm-readobj-19 --symbols a.o | grep -B1 'Name: .exactly8' | sed -n 's/.*Index: //p'"));
    const size_t info =
        std::stoul(sh("llvm-readobj-19 -S a.o | grep -A4 'Name: .dwinfo' | sed -n 's/.*RawDataOffset: //p'"),
                   nullptr, 0);
    EXPECT_TRUE(refused(2, "\x7f\xff", {"bad", "section headers"}));
    EXPECT_TRUE(refused(12, "\x7f\xff\xff\xff", {"bad", "symbol table"}));
    EXPECT_TRUE(refused(label + 8, "\x7f", {"symbol table+", "'.exactly8' lies outside", ".text"}));
    EXPECT_TRUE(refused(label + 12, "\x7f", {"symbol table+", "'.exactly8' is in section"}));
    EXPECT_TRUE(refused(label + 18, "\x7f", {"symbol table+", "not within a csect"}));
    EXPECT_TRUE(refused(info + 4, "\x7f", {"bad: .dwinfo", "version"}));

    // The first member names itself as the next.
    sh("cp " + aix_sample("bigar-ppc64") + " a.a");
    patch("a.a", 128 + 20, "128 ");
    EXPECT_TRUE(failed_with(run("symtype dump bad"), 2, {"bad", "cycle"}));
    patch("a.a", 128 + 20, "0   ");
    EXPECT_TRUE(failed_with(run("symtype dump bad"), 2, {"bad", "ends before its last"}));
}

/// Returns false if the file is refused.
bool read_all_symbols(const std::string& bytes) try {
    const Blob file = Blob::copy_of({"bad"}, as_bytes(bytes));
    for (const Blob& image : object::is_archive(file) ? object::archive_members(file)
                                                      : std::vector{object::present_xcoff(file)}) {
        const object::ElfFile elf(image);
        const object::Descriptors descriptors(elf);
        for (const object::Symbol& symbol : object::SymbolTable(elf).all()) {
            if (symbol.in_section()) static_cast<void>(elf.contents(elf.section(symbol.section)));
            static_cast<void>(descriptors.of(symbol));
        }
    }
    return true;
} catch (const Error& error) {
    EXPECT_THAT(error.what(), testing::StartsWith("bad"));
    return false;
}

TEST_F(Xcoff, DamageIsRefusedOrHarmless) {
    compile("a.c", "int a_long_name; int f(void) { return a_long_name; }", aix_clang(32));
    sh("cp " + aix_sample("bigar-ppc64") + " a.a");
    const std::string object = read("a.o");
    EXPECT_TRUE(read_all_symbols(object));
    for (size_t size = 0; size < object.size(); ++size)
        EXPECT_FALSE(read_all_symbols(object.substr(0, size))) << size;
    for (const std::string& sound : {object, read("a.a")}) {
        size_t refusals = 0;
        for (size_t at = 0; at < sound.size(); ++at)
            refusals += read_all_symbols(std::string(sound).replace(at, 1, "\xff")) ? 0U : 1U;
        EXPECT_GT(refusals, 100);
    }
}

}  // namespace
}  // namespace symtype::test
