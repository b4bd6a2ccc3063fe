// What the fuzzers have found.

#include "harness/workspace.h"
#include "object/elf_file.h"

namespace symtype::test {
namespace {

class Findings : public Workspace {
public:
    /// Writes over some bytes of a section.
    void patch(std::string_view file, std::string_view section, size_t offset, std::string_view bytes) const {
        const size_t start = object::ElfFile(Blob::open(path(file))).find_section(section)->offset;
        write(file, read(file).replace(start + offset, bytes.size(), bytes));
    }
};

TEST_F(Findings, ASymbolOfALinkedFileIsInNoSectionThatExists) {
    compile("a.s", ".globl f; .type f, @function; f: ret; .size f, 1\n", "as -o a.o");
    sh("symtype-objtool --kernel 7.2 --orc a.o; ld -e f a.o -o a");
    patch("a", ".symtab", sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_shndx), "\x01\x70");
    EXPECT_TRUE(
        failed_with(run("symtype-objtool --kernel 7.2 --dump a"), 255, {"a: corrupt: section 28673"}));
}

TEST_F(Findings, NamesOfSymbolsWouldOutliveTheirCompressedTable) {
    compile("a.s", ".globl f; .type f, @function; f: ret; .size f, 1\n", "as -o a.o");
    const object::ElfFile elf(Blob::open(path("a.o")));
    const uint32_t index = elf.find_section(".strtab")->index;
    std::string bytes = read("a.o");
    bytes[elf.header().sections_offset + index * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_flags) + 1] =
        SHF_COMPRESSED >> 8;
    write("b.o", bytes);
    EXPECT_TRUE(failed_with(run("symtype check b.o"), 2, {"b.o: .strtab: is compressed"}));
}

TEST_F(Findings, NamesOfSymbolsAreInACompressedDebugSection) {
    compile("a.s", "f: ret; .section .debug_str; .skip 1000\n", "as --compress-debug-sections=zlib -o a.o");
    const object::ElfFile elf(Blob::open(path("a.o")));
    const size_t header =
        elf.header().sections_offset + elf.find_section(".symtab")->index * sizeof(Elf64_Shdr);
    std::string bytes = read("a.o");
    bytes[header + offsetof(Elf64_Shdr, sh_link)] = static_cast<char>(elf.find_section(".debug_str")->index);
    write("b.o", bytes);
    EXPECT_TRUE(failed_with(run("symtype check b.o"), 2, {"b.o: .debug_str: is compressed"}));
}

}  // namespace
}  // namespace symtype::test
