// ELFv1's function descriptors, against what the cross binutils show.

#include "harness/workspace.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;

class ElfV1 : public Workspace {
protected:
    /// Two statics of one name, in source files of one name: only their addresses tell them apart.
    ElfV1() {
        write("a/unit.c", R"(static int twin(int x) { return x + 1; }
                             int first(int x) { return twin(x); }
                             int alias(int) __attribute__((alias("first")));)");
        write("b/unit.c",
              "static long twin(char *p) { return *p; } long second(char *p) { return twin(p); }");
    }

    /// The comment that `symtype type` owes the last function of this name in lib.so. binutils make up a
    /// ".NAME" for each entry point, and the loader fills the descriptor's second word with the TOC.
    [[nodiscard]] std::string place_of(std::string_view name) const {
        return sh(fmt::format(R"sh(
            value() {{ powerpc64-linux-gnu-nm -n --synthetic lib.so | awk -v n=$1 '$3 == n {{v = $1}} END {{print "0x" v}}'; }}
            toc=$(readelf -rW lib.so | awk -v at=$(printf %016x $(($(value {0}) + 8))) '$1 == at "" {{print "0x" $4}}')
            printf 'entry %#x, descriptor %#x, TOC %#x' $(value .{0}) $(value {0}) $toc)sh",
                              name));
    }
};

TEST_F(ElfV1, ALibraryGivesEntryDescriptorAndToc) {
    sh("powerpc64-linux-gnu-gcc -g -fPIC -shared -nostdlib -Wl,--build-id a/unit.c b/unit.c -o lib.so");
    const std::string second = fmt::format("long int second(char *p); /* {} */\n", place_of("second"));
    const std::string twin = fmt::format("long int twin(char *p); /* {}, b/unit.c */\n", place_of("twin"));
    sh(R"(powerpc64-linux-gnu-objcopy --only-keep-debug lib.so lib.debug
          powerpc64-linux-gnu-objcopy --strip-all --add-gnu-debuglink=lib.debug lib.so stripped.so
          powerpc64-linux-gnu-objcopy -O binary -j .opd lib.so opd
          head -c $(stat -c %s opd) /dev/zero >zeros
          powerpc64-linux-gnu-objcopy --update-section .opd=zeros lib.so only-relocations.so)");
    for (const std::string file : {"lib.so", "stripped.so", "only-relocations.so"}) {
        const std::string type = "symtype type " + file;
        EXPECT_EQ(sh(type + " second"), second) << file;
        EXPECT_THAT(sh(type + " twin"),
                    testing::AllOf(testing::StartsWith("int twin(int x);"), HasSubstr(twin)));
        EXPECT_THAT(sh(type + " alias"), testing::StartsWith("int alias(int x);"));
    }

    const auto number = [&](std::string_view word) {
        return std::stoull(second.substr(second.find(word) + word.size()), nullptr, 16);
    };
    EXPECT_EQ(
        sh(fmt::format("symtype type stripped.so {:#x} {:#x}", number("entry") + 4, number("descriptor"))),
        second + second);
    EXPECT_EQ(run(fmt::format("symtype type lib.so {:#x}", number("descriptor") + 28)).status, 1);
    EXPECT_THAT(sh("symtype type lib.so second --json | tr -d ' \\n'"),
                HasSubstr(fmt::format(R"("entry":"{:#x}","descriptor":"{:#x}","toc":"{:#x}")",
                                      number("entry"), number("descriptor"), number("TOC"))));
    // The debug file alone does not know the entry points.
    EXPECT_EQ(sh("symtype type lib.debug second"), "long int second(char *p);\n");
}

TEST_F(ElfV1, AnObjectHasEntriesButNoToc) {
    sh("powerpc64-linux-gnu-gcc -g -r -nostdlib a/unit.c b/unit.c -o both.o");
    EXPECT_EQ(sh("symtype type both.o twin"), sh(R"(
        set -- $(powerpc64-linux-gnu-nm -n --synthetic both.o | awk '$3 == ".twin" {print "0x" $1}')
        printf 'int twin(int x); /* entry 0x%x, descriptor 0x0, a/unit.c */\n' $1
        printf 'long int twin(char *p); /* entry 0x%x, descriptor 0x30, b/unit.c */\n' $2)"));
    EXPECT_THAT(sh("symtype encode both.o -o both.btf; symtype type both.btf twin"),
                testing::AllOf(HasSubstr("int twin(int x);"), HasSubstr("long int twin(char *p);")));
}

}  // namespace
}  // namespace symtype::test
