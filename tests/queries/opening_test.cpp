#include <fmt/format.h>

#include "harness/workspace.h"
#include "queries/btf_blob.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;

void put_word(std::string& bytes, size_t offset, size_t value) {
    store(reinterpret_cast<uint8_t*>(&bytes[offset]), static_cast<uint32_t>(value), ByteOrder::Little);
}

class Opening : public Workspace {
protected:
    void make_kernel(std::string_view name, std::string_view release, std::string_view more = "") const {
        compile("k.c",
                fmt::format("{} const char banner[] = \"Linux version {} (builder)\"; struct sock {{ long a; "
                            "int b; }} sock;"
                            "int start_kernel(struct sock *first) {{ return 0; }}",
                            more, release),
                fmt::format("gcc -g -nostdlib -static -e start_kernel -o {}", name));
        sh(fmt::format("symtype encode {0} --into {0}; objcopy -g {0}", name));
    }

    void make_module(std::string_view options = "") const {
        compile(
            "m.c",
            R"(__attribute__((section(".modinfo"))) const char info[] = "license=GPL\0vermagic=6.1.0-test SMP";
                          struct sock { long a; int b; }; struct mine { struct sock sock; char flag; } mine;)",
            "gcc -g -c -o m.ko");
        sh(fmt::format("symtype encode m.ko --base vmlinux --into m.ko {}; objcopy -g m.ko", options));
    }

    /// With the expanded size after it, as kbuild leaves it.
    [[nodiscard]] std::string packed(std::string_view name, std::string_view compressor) const {
        std::string payload = sh(fmt::format("{} <{}", compressor, name));
        if (compressor == "gzip") return payload;
        payload.resize(payload.size() + 4);
        put_word(payload, payload.size() - 4, read(name).size());
        return payload;
    }

    void write_bzimage(const std::string& payload) const {
        std::string image(0x600 + 0x20, '\0');
        image.replace(0x1fe, 10, "\x55\xaa..HdrS\x0f\x02");
        image[0x1f1] = 2;
        put_word(image, 0x248, 0x20);
        put_word(image, 0x24c, payload.size());
        write("vmlinuz", image + payload + "the decompressor");
    }
};

TEST_F(Opening, BootImagesAnswerAsTheirKernel) {
    make_kernel("vmlinux", "6.1.0-test");
    make_module();
    const std::string expected = sh("symtype dump vmlinux");
    const std::string split = sh("symtype dump m.ko");
    sh("objcopy --dump-section .BTF=k.btf vmlinux");
    // A decoy magic number and a small BPF program's BTF come first, and nothing is aligned.
    write("Image", std::string(0x38, 'x') + "ARM\x64.\x9f\xeb\x01" + std::string(40, '\0') +
                       BtfBlob().bytes() + read("k.btf") + "rest");
    EXPECT_EQ(sh("symtype dump Image"), expected);
    for (const char* compressor : {"gzip", "xz --check=crc32 --x86 --lzma2", "zstd", "lz4 -l", "lz4"}) {
        write_bzimage(packed("vmlinux", compressor));
        EXPECT_EQ(sh("symtype dump vmlinuz"), expected) << compressor;
        const std::string payload = packed("Image", compressor);
        std::string zboot = std::string("MZ\0\0zimg", 8) + std::string(56, '\0');
        put_word(zboot, 8, zboot.size());
        put_word(zboot, 12, payload.size());
        write("vmlinuz.efi", zboot + payload);
        EXPECT_EQ(sh("symtype dump vmlinuz.efi"), expected) << compressor;
        EXPECT_EQ(sh(fmt::format("{} <m.ko | symtype dump - --base vmlinuz.efi", compressor)), split)
            << compressor;
        EXPECT_TRUE(failed_with(
            run(fmt::format("{} <vmlinux >whole; head -c -40 whole >cut; symtype dump cut", compressor)), 2,
            {"cut", "truncated or corrupt"}));
    }
    sh("gcc -g -c m.c; for base in vmlinux vmlinuz vmlinuz.efi; do symtype encode m.o --base $base -o "
       "$base.btf; cmp vmlinux.btf $base.btf; done");
    write_bzimage("BZh91AY");
    EXPECT_TRUE(failed_with(run("symtype dump vmlinuz"), 2, {"compressed with bzip2"}));
    EXPECT_TRUE(failed_with(run("head -c 100 Image >cut; symtype dump cut"), 2, {"CONFIG_DEBUG_INFO_BTF"}));
}

TEST_F(Opening, FindsAnEvidentBase) {
    make_kernel("vmlinux", "6.1.0-test");
    make_module();
    write_bzimage(packed("vmlinux", "gzip"));
    sh("mkdir -p root/boot root/lib/modules/6.1.0-test/kernel sys; xz <m.ko "
       ">root/lib/modules/6.1.0-test/kernel/m.ko.xz;"
       "objcopy --dump-section .BTF=sys/vmlinux vmlinux; objcopy --dump-section .BTF=sys/m m.ko; rm vmlinux");
    const std::string question = "symtype layout root/lib/modules/*/kernel/m.ko.xz mine --at 8";
    EXPECT_TRUE(failed_with(run(question), 2, {"Linux 6.1.0-test", "--base"}));
    EXPECT_EQ(sh("mv vmlinuz root/boot/vmlinuz-6.1.0-test;" + question), "sock.b: int, 4 bytes at 8\n");
    EXPECT_EQ(sh("symtype layout sys/m mine --at 8"), "sock.b: int, 4 bytes at 8\n");
}

TEST_F(Opening, EveryCommandRefusesAWrongBase) {
    make_kernel("vmlinux", "6.1.0-test");
    make_module();
    make_kernel("renamed", "6.2.0-test");
    make_kernel("larger", "6.1.0-test", "struct another_one { short with_a_member; } another_variable;");
    for (const char* command : {"dump m.ko", "type m.ko mine", "layout m.ko mine",
                                "find m.ko --contains sock", "encode m.ko -o out"}) {
        const Outcome outcome = run(fmt::format("symtype {} --base larger", command));
        EXPECT_TRUE(failed_with(outcome, 2, {"not made for this base", "larger"}));
        EXPECT_EQ(outcome.out, "");
    }
    EXPECT_TRUE(failed_with(run("symtype dump m.ko --base renamed"), 2,
                            {"built for Linux 6.1.0-test", "6.2.0-test"}));
    EXPECT_THAT(sh("symtype verify m.ko"), HasSubstr("fits its base"));
    const Outcome verdict = run("symtype verify m.ko --base larger");
    EXPECT_EQ(verdict.status, 1);
    EXPECT_THAT(verdict.out, HasSubstr("not made for this base"));
}

TEST_F(Opening, ADistilledModuleFitsOtherBuilds) {
    make_kernel("vmlinux", "6.1.0-test");
    make_module("--distill");
    make_kernel("later", "6.2.0-test", "struct another_one { short with_a_member; } another_variable;");
    EXPECT_EQ(sh("symtype layout m.ko mine --at 8 --base later"), "sock.b: int, 4 bytes at 8\n");
    sh("symtype verify m.ko --base later; rm vmlinux; symtype verify m.ko");
    EXPECT_EQ(sh("symtype layout m.ko mine --at 16"), "flag: char, 1 byte at 16\n");
    // Its members are not known, which is not to say that it is all padding.
    EXPECT_EQ(sh("symtype layout m.ko mine --at 8"), "sock+8: struct sock, 16 bytes at 0\n");
}

TEST_F(Opening, MergesTheBtfThatALinkerLeft) {
    compile("a.c", "struct s { int x; } a;", "gcc -gbtf -c");
    compile("b.c", "struct s { int x; } b; struct t { struct s s; } c;", "gcc -gbtf -c");
    EXPECT_THAT(sh("ld -r a.o b.o -o both.o; symtype find both.o --contains s"),
                HasSubstr("struct t: s at 0"));
    sh("symtype verify both.o --as object");
}

TEST_F(Opening, RefusesBombsAndWhatHasNoTypes) {
    sh("head -c 140M /dev/zero | zstd -1 >bomb; : >empty; echo text >text; gcc -c -x c empty -o plain.o");
    EXPECT_TRUE(failed_with(run("symtype dump bomb"), 2, {"bomb", "limit of 128 MiB"}));
    EXPECT_TRUE(failed_with(run("symtype dump empty"), 2, {"empty"}));
    EXPECT_TRUE(failed_with(run("symtype dump text"), 2, {"not an ELF file"}));
    EXPECT_TRUE(failed_with(run("symtype dump plain.o"), 2, {"no type information", "-g"}));
}

}  // namespace
}  // namespace symtype::test
