// symtype-pahole on small inputs. The expected values are those of pahole 1.32.
#include "harness/libbpf_btf.h"
#include "harness/workspace.h"

namespace symtype::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::string_view kLinux61 =
    "--btf_gen_floats -j --lang_exclude=rust --skip_encoding_btf_inconsistent_proto --btf_gen_optimized";
constexpr std::string_view kLinux612 =
    "-j --btf_features=encode_force,var,float,enum64,decl_tag,type_tag,optimized_func,consistent_func,"
    "decl_tag_kfuncs --lang_exclude=rust";

constexpr std::string_view kKernel = R"source(
    #define PER_CPU __attribute__((section(".data..percpu")))
    struct task { double load; };
    PER_CPU long ticks = 1;
    PER_CPU int __UNIQUE_ID_skipped = 1;
    int ordinary;
    int plain(struct task *task) { static PER_CPU int inner = 1; return inner++; }
    int quick(int x) { return x + 1; }
    void *arena(void *page, char *text) { return page; }
    int listed(int x) { return x + 2; }
    asm(".section .BTF_ids, \"a\"\n"
        "__BTF_ID__set8__kfuncs: .long 0, 1\n"
        "__BTF_ID__func__quick__1: .long 0, 1 << 12\n"
        "__BTF_ID__func__arena__2: .long 0, 1 << 13 | 1 << 15\n"
        ".size __BTF_ID__set8__kfuncs, . - __BTF_ID__set8__kfuncs\n"
        "__BTF_ID__set8__others: .long 0, 0\n"
        "__BTF_ID__func__listed__3: .long 0, 0\n"
        ".size __BTF_ID__set8__others, . - __BTF_ID__set8__others\n.text");
)source";

class Kbuild : public Workspace {
public:
    Kbuild() {
        compile("kernel.c", kKernel,
                "gcc -g -O2 -nostdlib -static -e plain -Wl,--unique=.data..percpu -o vmlinux");
        compile("module.c", "struct task { double load; }; int init(struct task *task) { return !task; }",
                "gcc -g -O2 -c -o m.ko");
    }

    /// With no other program within reach.
    void pahole(std::string_view flags, std::string_view rest) const {
        sh(fmt::format("PATH= {} -J {} {}", program_path("symtype-pahole"), flags, rest));
    }

    static void expect_kernel_and_module(const LibbpfBtf& kernel, const LibbpfBtf& module) {
        EXPECT_EQ(kernel["float double"], "8");
        EXPECT_THAT(kernel.names("func"), ElementsAre("arena", "listed", "plain", "quick"));
        EXPECT_THAT(kernel.names("var"), ElementsAre("ticks"));
        EXPECT_THAT(kernel.names("datasec"), ElementsAre(".data..percpu"));
        EXPECT_THAT(module.lines(), ElementsAre("func init: static (task: struct task*) -> int"));
    }
};

TEST_F(Kbuild, OfLinux61) {
    pahole(kLinux61, "vmlinux");
    pahole(kLinux61, "--btf_base vmlinux m.ko");
    const LibbpfBtf kernel(path("vmlinux"));
    expect_kernel_and_module(kernel, LibbpfBtf(path("m.ko"), &kernel));
    EXPECT_THAT(kernel.names("decl_tag"), IsEmpty());
}

TEST_F(Kbuild, OfLinux612) {
    pahole(kLinux612, "-j --btf_features=+reproducible_build vmlinux");
    pahole(kLinux612, "--btf_base vmlinux m.ko");
    const LibbpfBtf kernel(path("vmlinux"));
    expect_kernel_and_module(kernel, LibbpfBtf(path("m.ko"), &kernel));
    EXPECT_EQ(kernel["decl_tag bpf_kfunc"], "arena | quick");
    EXPECT_EQ(kernel["decl_tag bpf_fastcall"], "quick");
    EXPECT_EQ(kernel["func arena"], "static (page: void*, text: char*) -> void*");

    pahole(kLinux612, "--btf_features=distilled_base --btf_base vmlinux m.ko");
    sh("objcopy --dump-section .BTF.base=distilled m.ko");
    const LibbpfBtf distilled(path("distilled"));
    EXPECT_EQ(distilled["struct task"], "8 {}");
    expect_kernel_and_module(kernel, LibbpfBtf(path("m.ko"), &distilled));
}

TEST_F(Kbuild, OfLinux72) {
    const std::string flags =
        fmt::format("{} -j3 --btf_features=attributes --btf_features=layout", kLinux612);
    const std::string before = read("vmlinux") + read("m.ko");
    pahole(flags, "--btf_encode_detached=kernel.btf vmlinux");
    pahole(flags, "--btf_base kernel.btf --btf_encode_detached=m.btf m.ko");
    const LibbpfBtf kernel(path("kernel.btf"));
    expect_kernel_and_module(kernel, LibbpfBtf(path("m.btf"), &kernel));
    EXPECT_EQ(kernel["func arena"],
              "static (page: void*, text: char attr(address_space(1))*) -> void attr(address_space(1))*");
    EXPECT_EQ(read("kernel.btf").at(28), 80) << "the length of the layout section";
    EXPECT_TRUE(read("vmlinux") + read("m.ko") == before);
}

TEST_F(Kbuild, FeaturesAreOffUnlessListed) {
    pahole("--btf_features=from_the_future", "vmlinux");
    EXPECT_THAT(LibbpfBtf(path("vmlinux")).lines(),
                testing::Not(testing::Contains(testing::ContainsRegex("^(var|float|decl_tag) "))));
    pahole("--btf_features=global_var", "vmlinux");
    EXPECT_THAT(LibbpfBtf(path("vmlinux")).names("var"), ElementsAre("ordinary", "ticks"));
}

using Pahole = Workspace;

TEST_F(Pahole, AnswersWhatKbuildAsks) {
    EXPECT_EQ(sh("symtype-pahole --version; symtype-pahole --numeric_version"), "v1.32\n132\n");
    EXPECT_THAT(sh("symtype-pahole --supported_btf_features"), testing::HasSubstr(",layout"));
}

TEST_F(Pahole, NamesWhatItDoesNotSupport) {
    for (const char* flag : {"--reorganize", "-C", "--btf_features_strict=unheard",
                             "--btf_features=true_signature", "--lang=klingon"}) {
        const std::string_view text = flag;
        EXPECT_TRUE(failed_with(run(fmt::format("symtype-pahole -J {} a.o", flag)), 2,
                                {text.substr(text.find('=') + 1)}));
    }
    EXPECT_TRUE(failed_with(run("symtype-pahole a.o"), 2, {"-J"}));
    EXPECT_TRUE(failed_with(run("symtype-pahole -J a.o"), 2, {"a.o", "No such file"}));
}

TEST_F(Pahole, WritesNothingWithoutWantedDwarf) {
    compile("a.c", "int f(void) { return 1; }", "gcc -c");
    compile("b.cpp", "int f() { return 1; }", "g++ -g -c");
    sh("sha1sum *.o >sums; symtype-pahole -J a.o; symtype-pahole --btf_encode_detached=a.btf a.o;"
       "symtype-pahole -J --lang_exclude=c++14 b.o; sha1sum -c sums");
    EXPECT_FALSE(exists("a.btf"));
}

TEST_F(Pahole, KeepsOnlyFunctionsThatCanBeTracedAsDeclared) {
    write("b.c", R"(
        static __attribute__((noinline, used)) int doubled(int x) { return x * 7; }
        int overridden(int strong) { return doubled(strong); }
        long conflicting(long x) { return x; })");
    compile("a.c", R"(
        static __attribute__((noinline, used)) int doubled(int x) { return x * 5; }
        static __attribute__((noinline, used)) int kept(int x) { return x * 3; }
        static __attribute__((noinline)) int cloned(int constant, int x) { return x * constant; }
        static inline int inlined(int x) { return x + 1; }
        __attribute__((weak)) int overridden(int weak) { return 0; }
        __attribute__((weak)) int conflicting(void) { return 0; }
        int after_double(double d, int x) { return x + (int)d; }
        int start(int x) { return doubled(x) + kept(x) + cloned(9, x) + cloned(9, inlined(x)); }
        int alias(int) __attribute__((alias("start")));)",
            "gcc -g -O2 -nostdlib -static -e start -o vmlinux b.c");
    sh(fmt::format("symtype-pahole -J {} vmlinux", kLinux612));
    const LibbpfBtf btf(path("vmlinux"));
    EXPECT_THAT(btf.names("func"), ElementsAre("kept", "overridden", "start"));
    EXPECT_EQ(btf["func overridden"], "static (strong: int) -> int");
}

}  // namespace
}  // namespace symtype::test
