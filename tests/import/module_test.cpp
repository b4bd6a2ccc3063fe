// Imports of Linux modules, on the miniature kernel in data/linux. tools/check-import-module has the real
// one.

#include "harness/workspace.h"

namespace symtype::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kProvider = R"(
    __attribute__((used)) static int marks = 9;
    IN(".init.data") int setup = 1;
    int open_door(void) { return 1; }
    int side_door(void) { return 2; }
    int shut(void) { return 3; }
    EXPORT(open_door);
    EXPORT_IN(side_door, "module:kvm");
    SEAL(shut);)";

class ModuleImport : public Workspace {
protected:
    static std::string flags() {
        return fmt::format("-g -O1 -w -fno-pic -fcf-protection=branch -D__KERNEL__ -DCONFIG_SMP -I{} -I{}",
                           source_path("include"), data());
    }
    static std::string data() { return source_path("tests/import/data/linux"); }

    void kernel(std::string_view options = "-DLIVEPATCH", std::string_view file = "vmlinux") const {
        sh(fmt::format(
            "gcc {0} -Wl,--build-id {2} -fno-toplevel-reorder -nostdlib -static -Wl,-e0,-T,{1}/kernel.lds "
            "{1}/kernel.c {1}/second.c -o {3}",
            flags(), data(), options, file));
    }
    void module(std::string_view name, std::string_view source, std::string_view options = "",
                std::string_view compiler = "gcc") const {
        write(fmt::format("{}.c", name), fmt::format("#include \"linux.h\"\n{}\n", source));
        sh(fmt::format(R"({0} {1} -DMODULE='"{2}"' {3} -c {2}.c && ld -r --build-id {2}.o -o {2}.ko)",
                       compiler, flags(), name, options));
    }
    /// A line for each refusal: the symbol and the reason. The messages are left in `errors`.
    std::string refusals(std::string_view options = "") {
        const Outcome outcome = run(fmt::format("symtype import m.ko --from vmlinux {} -o out.ko", options));
        EXPECT_EQ(outcome.status, 1) << outcome.err;
        EXPECT_FALSE(exists("out.ko") || exists("out_gate.ko"));
        write("errors", outcome.err);
        return sh(R"(sed -nE 's/.*cannot import ([^:]+):.*\[(.*)\]$/\1 \2/p' errors | LC_ALL=C sort)");
    }
    std::string info(std::string_view file) const {
        return sh(fmt::format("objcopy -O binary -j .modinfo {} info && tr -s '\\0' '\\n' <info", file));
    }
    /// Makes the program `load` of the gate and the bound module.
    void link_loader(std::string_view options = "") const {
        sh(
            fmt::format("objcopy -O binary vmlinux image\n"
                        "gcc {0} {2} -no-pie {1}/load.c out_gate.ko out.ko -Wl,-R,vmlinux -o load",
                        flags(), data(), options));
    }
};

TEST_F(ModuleImport, WritesLivepatchRelocations) {
    kernel();
    module("p", kProvider);
    module("m", R"(
        int doubled(int);                  SYMTYPE_IMPORT(doubled);
        extern int one, two, marks;        SYMTYPE_IMPORT(marks);
        SYMTYPE_IMPORT_AS(one, "twin", "kernel.c");
        SYMTYPE_IMPORT_AS(two, "twin", "second.c");
        DECLARE_PER_CPU(long, counts);     SYMTYPE_IMPORT(counts);
        int* table[] = {&one, &two};
        long* per_cpu = &counts;
        int use(void) { return doubled(marks); })");
    EXPECT_THAT(run("symtype import m.ko --from vmlinux --from p.ko -o out.ko").err,
                HasSubstr("load p, then out_gate.ko, then out.ko"));
    const auto tables_of = [&](std::string_view file) {
        return sh(
            fmt::format("readelf -rW {} | sed -n '/klp.rela/,/^$/p' | awk '/^R/ {{ print $3 }} "
                        "/^0/ {{ $2 = $4 = \"\"; print }}' | tr -s ' '",
                        file));
    };
    const std::string tables = tables_of("out.ko");
    EXPECT_THAT(tables, ContainsRegex("'.klp.rela.vmlinux..text'.*PLT32 .klp.sym.vmlinux.doubled,0 - 4"));
    EXPECT_THAT(tables, HasSubstr(".klp.sym.p.marks,0 - 4"));
    // Namesakes count by address.
    EXPECT_THAT(tables, ContainsRegex(" .klp.sym.vmlinux.twin,2 . 0\n[^\n]* .klp.sym.vmlinux.twin,1 "));
    EXPECT_THAT(sh("readelf -rW out.ko | sed '/klp.rela/,/^$/d; /_NONE/d'"), Not(HasSubstr(".klp.sym")));
    EXPECT_THAT(sh("readelf -SW out.ko"), ContainsRegex("klp.rela.vmlinux..text RELA[^\n]* AIo "));
    const std::string symbols = sh("strip --strip-unneeded out.ko -o stripped.ko && nm stripped.ko");
    EXPECT_EQ(tables_of("stripped.ko"), tables);
    EXPECT_THAT(symbols, HasSubstr("0000000000000008 A counts"));
    EXPECT_THAT(symbols, HasSubstr("U open_door"));
    EXPECT_THAT(symbols, HasSubstr("U symtype_gate_"));

    const std::string id = sh(R"(readelf -n p.ko | sed -n 's/.*Build ID: //p' | tr -d '\n')");
    EXPECT_THAT(info("out.ko"), HasSubstr("\nsymtype_import=marks p " + id + " int marks\n"));
    EXPECT_THAT(info("out.ko"), HasSubstr("\nlivepatch=Y\ndepends=p,m_gate\n"));
    EXPECT_THAT(info("out.ko"), Not(HasSubstr("depends=\n")));
    EXPECT_THAT(info("out_gate.ko"), HasSubstr("name=m_gate\nlicense=Dual MIT/GPL\n"));
    EXPECT_THAT(sh("symtype type out.ko use"), HasSubstr("int use(void)"));
}

TEST_F(ModuleImport, AnchorsLeadToTheSymbolsAndTheGateKnowsItsKernel) {
    kernel("-Wl,--defsym=per_cpu_slides=1");
    module("m", R"(
        int doubled(int);                  SYMTYPE_IMPORT(doubled);
        extern int limits[3], two;         SYMTYPE_IMPORT(limits);
        SYMTYPE_IMPORT_AS(two, "twin", "second.c");
        DECLARE_PER_CPU(long, counts);     SYMTYPE_IMPORT(counts);
        int use(void) { return doubled(limits[2]) + two + (&counts > (long*)0x10000000) * 100; })");
    sh("symtype import m.ko --from vmlinux -o out.ko");
    EXPECT_EQ(sh("nm -uj out.ko | grep -v symtype_gate | uniq"), "copy_from_kernel_nofault\n");
    EXPECT_THAT(info("out.ko"), Not(HasSubstr("livepatch")));
    link_loader();
    // Linked, each of the seven open exports gives an address whose low 16 bits are gone.
    EXPECT_EQ(sh("objcopy -O binary -j .symtype.fingerprint load samples && od -An -vtx8 samples | uniq -c | "
                 "xargs"),
              "7 0000000000000000 0000000010000000\n");
    EXPECT_EQ(sh("./load image"), "init 0, held 0, locked 0; use 162; then held 0\n");
    kernel("-Wl,--defsym=per_cpu_slides=1,--build-id=0x" + std::string(40, '7'), "other");
    EXPECT_THAT(sh("objcopy -O binary other image && ./load image"),
                HasSubstr("init -8, held 0, locked 0: symtype: m needs the kernel with build id"));
    EXPECT_TRUE(
        failed_with(run("symtype import m.ko --from vmlinux --route livepatch"), 2, {"CONFIG_LIVEPATCH"}));
}

TEST_F(ModuleImport, TheGateHoldsOnlyTheRightProvider) {
    for (const char* layout : {"", "-DBEFORE_6_4"}) {
        kernel(fmt::format("-DLIVEPATCH {}", layout));
        module("p", "int marks = 2;", layout);
        sh("mv p.ko other.ko");
        module("p", "int marks = 1;", layout);
        module("m", "extern int marks; SYMTYPE_IMPORT(marks); int use(void) { return 5; }", layout);
        sh("symtype import m.ko --from vmlinux --from p.ko -o out.ko");
        link_loader(layout);
        EXPECT_EQ(sh("./load image p.ko"), "init 0, held 1, locked 0; use 5; then held 0\n");
        EXPECT_THAT(sh("./load image other.ko"),
                    HasSubstr("init -8, held 0, locked 0: symtype: m needs module p with"));
        const std::string absent =
            "init -8, held 0, locked 0: symtype: m needs module p, which is not loaded\n";
        EXPECT_EQ(sh("./load image"), absent);
        EXPECT_EQ(sh("./load image p.ko coming"), absent);
    }
}

TEST_F(ModuleImport, RefusesWhatIsFreedOrExported) {
    kernel();
    module("p", kProvider);
    module("m", R"(
        int boot(void), leave(void), guarded(void), also_guarded(void), side_door(void), module_put(void);
        extern int early_table, setup;
        SYMTYPE_IMPORT(boot); SYMTYPE_IMPORT(leave); SYMTYPE_IMPORT(early_table); SYMTYPE_IMPORT(setup);
        SYMTYPE_IMPORT(guarded); SYMTYPE_IMPORT(also_guarded); SYMTYPE_IMPORT(side_door);
        SYMTYPE_IMPORT_AS(module_put, "bare", "");
        int sealed(void) { return 0; }
        SYMTYPE_IMPORT(sealed);)");
    EXPECT_EQ(refusals("--from p.ko"),
              "also_guarded exported\nbare exported\nboot freed\nearly_table freed\nguarded exported\n"
              "leave freed\nsealed ambiguous\nsetup freed\nside_door exported\n");
    EXPECT_THAT(
        read("errors"),
        HasSubstr("also_guarded: vmlinux exports it as guarded: use that, with MODULE_IMPORT_NS of PRIVATE"));
    EXPECT_THAT(read("errors"), HasSubstr("reserved for module:kvm"));
}

TEST_F(ModuleImport, RefusesPointersThatWouldTrap) {
    kernel();
    module("p", kProvider);
    constexpr std::string_view kImports = R"(
        int sealed(void), bare(void), shut(void), doubled(int);
        SYMTYPE_IMPORT(sealed); SYMTYPE_IMPORT(bare); SYMTYPE_IMPORT(shut); SYMTYPE_IMPORT(doubled);)";
    module("m",
           fmt::format("{} void* table[] = {{sealed, shut, doubled}}; void* get(void) {{ return bare; }}",
                       kImports));
    EXPECT_EQ(refusals("--from p.ko"), "bare address-taken\nsealed address-taken\nshut address-taken\n");
    module("m", fmt::format("{} int use(void) {{ sealed(); shut(); return bare(); }}", kImports), "-O2");
    sh("symtype import m.ko --from vmlinux --from p.ko -o out.ko");
}

TEST_F(ModuleImport, RefusesPointersWithoutTheirCfiHash) {
    kernel();
    module("p", R"(int checked(int n) { return n; })", "-fsanitize=kcfi", "clang-19");
    module("m",
           "int checked(int), doubled(int); SYMTYPE_IMPORT(checked); SYMTYPE_IMPORT(doubled);"
           "void* table[] = {checked, doubled};",
           "-fsanitize=kcfi", "clang-19");
    EXPECT_EQ(refusals("--from p.ko"), "doubled address-taken\n");
    EXPECT_THAT(read("errors"), HasSubstr("kCFI"));
}

TEST_F(ModuleImport, PerCpuDeclarationsMustAgree) {
    kernel();
    module("m", R"(extern long counts; SYMTYPE_IMPORT(counts);
                   DECLARE_PER_CPU(int, limits)[3]; SYMTYPE_IMPORT(limits);)");
    EXPECT_EQ(refusals(), "counts storage\nlimits storage\n");
    module("m", R"(
        #define TRY(name, part) DECLARE_PER_CPU_SECTION(long, name, part); SYMTYPE_IMPORT_AS(name, "counts", "")
        TRY(a, "..first"); TRY(b, "..shared_aligned"); TRY(c, "..page_aligned"); TRY(d, "..read_mostly");
        TRY(e, "..decrypted"); TRY(f, "..hot..f");)");
    sh("symtype import m.ko --from vmlinux");
    module("m", R"(DECLARE_PER_CPU(long, counts); DECLARE_PER_CPU(long, first_per_cpu);
                   SYMTYPE_IMPORT_PER_CPU(counts); SYMTYPE_IMPORT(first_per_cpu);)",
           "", "clang-19");
    EXPECT_EQ(refusals(), "first_per_cpu storage\n");
}

TEST_F(ModuleImport, OtherLicencesGetOnlyADiagnosis) {
    kernel();
    module("m", "int doubled(int); extern long limits[3]; SYMTYPE_IMPORT(doubled); SYMTYPE_IMPORT(limits);",
           R"(-DLICENCE='"GPL-ish"')");
    EXPECT_EQ(refusals(), "doubled licence\nlimits type\n");
    module("p", kProvider, R"(-DLICENCE='"CDDL"')");
    module("m", "extern int marks; SYMTYPE_IMPORT(marks);");
    EXPECT_EQ(refusals("--from p.ko"), "marks licence\n");
}

TEST_F(ModuleImport, RefusesWhatNoRelocationCanReach) {
    kernel();
    module("p", kProvider);
    module("m", "extern int marks; int shut(void); SYMTYPE_IMPORT(marks); SYMTYPE_IMPORT(shut);");
    EXPECT_EQ(refusals("--from p.ko --route anchor"), "marks unreachable\n");
    module("p.q", kProvider);
    EXPECT_EQ(refusals("--from p.q.ko"), "marks unreachable\nshut unreachable\n");

    // Two source files that mean different symbols by one name.
    module("a", R"(extern int twin; SYMTYPE_IMPORT_FROM(twin, "kernel.c");)");
    module("b", R"(extern int twin; SYMTYPE_IMPORT_FROM(twin, "second.c");)", "-UMODULE");
    sh("ld -r a.o b.o -o m.ko");
    EXPECT_EQ(refusals(), "twin ambiguous\n");

    // A namesake that kallsyms lists only while the provider starts.
    module("early", R"(IN(".init.data") static int marks = 1;)", "-UMODULE");
    module("m", R"(extern int marks; SYMTYPE_IMPORT_FROM(marks, "p.c");)");
    sh("ld -r --build-id early.o p.o -o p.ko");
    EXPECT_EQ(refusals("--from p.ko"), "marks unreachable\n");
}

TEST_F(ModuleImport, ReportsWhatStaysUndefined) {
    kernel();
    module("p", kProvider);
    constexpr std::string_view kSource = R"(
        int doubled(int), bare(void), open_door(void), guarded(void);
        __attribute__((weak)) int optional(void);
        SYMTYPE_IMPORT(doubled);
        int use(void) { return bare() + open_door() + guarded() + optional(); })";
    module("m", kSource, R"(-DDEPENDS='"p"')");
    EXPECT_EQ(refusals("--from p.ko"), "bare undefined\n");
    // Without p, only the versions can tell which of the two it exports.
    EXPECT_TRUE(
        failed_with(run("symtype import m.ko --from vmlinux"), 0, {"not checked", "bare, open_door"}));
    module("m", kSource, R"(-DDEPENDS='"p"' -DVERSIONS='{9, "open_door"}')");
    EXPECT_EQ(refusals(), "bare undefined\n");
}

TEST_F(ModuleImport, AddsVersionsInBothForms) {
    kernel("");
    module("m", "int doubled(int); SYMTYPE_IMPORT(doubled); int use(void) { return doubled(1); }",
           R"(-DEXTENDED_VERSIONS -DVERSIONS='{13, "module_layout"}')");
    sh("symtype import m.ko --from vmlinux -o out.ko");
    const auto section = [&](std::string_view file, std::string_view name) {
        sh(fmt::format("objcopy -O binary -j {} {} section", name, file));
        return read("section");
    };
    const std::string token = section("out_gate.ko", "__ksymtab_strings");
    const std::string crc = section("out_gate.ko", "__kcrctab_gpl");
    const auto entry = [](std::string checksum, std::string name) {
        checksum.resize(8);
        name.resize(56);
        return checksum + name;
    };
    using namespace std::string_literals;
    EXPECT_EQ(section("out.ko", "__versions"),
              entry("\x0d", "module_layout") + entry("\x18", "copy_from_kernel_nofault") + entry(crc, token));
    EXPECT_EQ(section("out.ko", "__version_ext_crcs"), "\x0d\0\0\0\x18\0\0\0"s + crc);
    EXPECT_EQ(section("out.ko", "__version_ext_names"), "module_layout\0copy_from_kernel_nofault\0"s + token);
    EXPECT_EQ(section("out_gate.ko", "__version_ext_names"),
              "copy_from_kernel_nofault\0_printk\0module_layout\0"s);
}

TEST_F(ModuleImport, TakesFilesAsTheyAreShipped) {
    kernel();
    module("p", kProvider);
    module("m", R"(extern int marks, limits[3]; SYMTYPE_IMPORT(marks); SYMTYPE_IMPORT(limits);
                   int use(void) { return marks + limits[1]; })");
    sh(R"(symtype import m.ko --from vmlinux --from p.ko -o plain.ko
          mkdir -p {.,debug}/{boot,lib/modules/6.12.0}
          objcopy --only-keep-debug vmlinux debug/boot/vmlinux-6.12.0
          objcopy -S vmlinux boot/vmlinuz-6.12.0
          cp p.ko debug/lib/modules/6.12.0
          strip -g p.ko && xz <p.ko >lib/modules/6.12.0/p.ko.xz
          echo 'signature~Module signature appended~' >>m.ko && xz m.ko)");
    EXPECT_TRUE(
        failed_with(run("symtype import m.ko.xz --from boot/vmlinuz-6.12.0 --from lib/modules/*/p.ko.xz "
                        "--debug-dir debug -o out.ko"),
                    0, {"signature"}));
    sh("cmp plain.ko out.ko && cmp plain_gate.ko out_gate.ko");
    EXPECT_TRUE(failed_with(run("symtype import m.ko.xz --from debug/boot/*"), 2, {"only a debug file"}));
}

TEST_F(ModuleImport, RejectsFilesThatDoNotBelongTogether) {
    kernel();
    constexpr std::string_view kSource = "int doubled(int); SYMTYPE_IMPORT(doubled);";
    const auto fails = [&](std::string_view arguments, std::string_view message) {
        return failed_with(run(fmt::format("symtype import {}", arguments)), 2, {message});
    };
    for (const auto& [options, message] :
         {std::pair{R"(-DRELEASE='"6.13.0"')", "was built for Linux '6.13.0'"},
          {"-DOTHER_CONFIGURATION", "another configuration"},
          {R"(-DVERSIONS='{1, "module_layout"}')", "versions of module_layout"}}) {
        module("m", kSource, options);
        EXPECT_TRUE(fails("m.ko --from vmlinux", message));
    }
    sh(fmt::format(
        R"(clang-19 {} -fcf-protection=none --target=aarch64-linux-gnu -DMODULE='"m"' -c m.c -o arm.ko)",
        flags()));
    EXPECT_TRUE(fails("arm.ko --from vmlinux", "not for x86-64"));

    module("m", kSource);
    module("p", kProvider);
    EXPECT_TRUE(fails("m.ko --from p.ko", "vmlinux too"));
    EXPECT_TRUE(fails("m.ko --from vmlinux --from vmlinux", "twice"));
    EXPECT_TRUE(fails("m.ko --from vmlinux -o vmlinux", "provider"));
    EXPECT_TRUE(fails("m.ko --from vmlinux -o out.ko.xz", "not compressed"));
    EXPECT_TRUE(fails("m.ko --from vmlinux -o out.ko --gate p.ko", "is not a gate"));
    EXPECT_TRUE(fails("m.ko --from vmlinux -o out.ko --gate missing/gate.ko", "missing/gate.ko"));
    EXPECT_FALSE(exists("out.ko"));
    sh("symtype import m.ko --from vmlinux -o out.ko && symtype import m.ko --from vmlinux -o out.ko");
    EXPECT_TRUE(fails("out.ko --from vmlinux -o again.ko", "already bound"));

    module("m",
           std::string(kSource) +
               R"(asm(".pushsection .remark; .quad elsewhere_in_m; .text; elsewhere_in_m: .popsection");)");
    sh(R"(at=$(readelf -SW m.ko | sed -nE 's/.*\.rela\.remark +RELA +[0-9a-f]+ ([0-9a-f]+) .*/\1/p')
          printf '\377\377' | dd of=m.ko bs=1 seek=$((0x$at + 12)) conv=notrunc status=none)");
    EXPECT_TRUE(
        fails("m.ko --from vmlinux -o again.ko", ".rela.remark: corrupt: relocation 0 names no symbol"));
}

}  // namespace
}  // namespace symtype::test
