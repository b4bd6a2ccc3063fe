#include "diff/diff_workspace.h"

namespace symtype::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kLibrary = "gcc -w -g -shared -fPIC -nostdlib";

class Scopes : public DiffWorkspace {
public:
    /// "NAME:CHANGE" for each finding, with '!' if it is breaking.
    [[nodiscard]] std::string brief(std::string_view arguments) const {
        return json(arguments,
                    "*sorted(n + ':' + ','.join(c['change'] for c in f['changes']) + '!' * (f['impact'] == "
                    "'breaking') for n, f in found.items())");
    }

    void build_library() const {
        build(R"(
            #ifdef NEW
            #define T long
            #define HIDDEN __attribute__((visibility("hidden")))
            #else
            #define T int
            #define HIDDEN
            int removed(void) {}
            #endif
            struct handle { T secret; }; struct lonely { T x; }; enum { LIMIT = sizeof(T) };
            static int helper(T a, struct lonely *l) { return LIMIT; }
            HIDDEN int hidden(void) { return helper(0, 0); }
            int used(T a) {} int unused(T a) {} int opens(struct handle *h) {} T table[2];)",
              {}, kLibrary);
    }

    /// With an export table as on x86, and BTF.
    void build_kernel(std::string_view source) const {
        build(fmt::format(R"(
            #define EXPORT(name, table) __asm__(".section __ksymtab_strings,\"a\"; 1: .asciz \"" #name "\";"  \
                ".section __ksymtab" table ",\"a\"; __ksymtab_" #name ": .long " #name " - ., 1b - ., 0; .text");
            int start_kernel(void) {{}}
            {})",
                          source),
              {}, "gcc -w -g -nostdlib -static -e start_kernel");
        sh("for k in old new; do symtype encode $k --into $k; symtype encode $k -o $k.btf; done");
    }
};

TEST_F(Scopes, ALibraryIsItsExportsUnlessToldOtherwise) {
    build_library();
    EXPECT_EQ(brief("old new"),
              "handle:size,member-type! hidden:unexported! removed:removed! table:type! "
              "unused:parameter-type! used:parameter-type!");
    EXPECT_THAT(brief("old new --all"), HasSubstr("helper:parameter-type! hidden:unexported! lonely:"));
    EXPECT_THAT(brief("old new --all-types"),
                AllOf(HasSubstr("lonely:"), HasSubstr("{LIMIT, ...}:enumerator-value")));
    EXPECT_EQ(brief("old new --ignore handle --ignore '*used' --ignore table"),
              "hidden:unexported! removed:removed!");
    EXPECT_EQ(brief("old new helper --ignore lonely"), "helper:parameter-type!");
    EXPECT_EQ(brief("old new 'struct lonely' LIMIT"),
              "lonely:size,member-type! {LIMIT, ...}:enumerator-value!");
    EXPECT_TRUE(failed_with(run("symtype diff old old opnes"), 1,
                            {"no symbol or type is named 'opnes'", "mean opens?"}));

    sh("symtype encode old -o old.btf; objcopy --only-keep-debug new new.debug; cp new stripped;"
       "objcopy --strip-all --add-gnu-debuglink=new.debug stripped");
    EXPECT_EQ(sh("symtype diff old old.btf; symtype diff old.btf old; symtype diff new stripped"), "");
    EXPECT_EQ(diff("old stripped -j1"), diff("- new -j4 <old"));
}

TEST_F(Scopes, NamesComeFromFilesAsPeopleSaveThem) {
    build_library();
    write("names",
          "\xef\xbb\xbf[abi_symbol_list]\r\n  used # why\r\n\r\nstruct  "
          "lonely\r0x1234\ttable\tvmlinux\tEXPORT_SYMBOL");
    EXPECT_EQ(brief("old new --names names"), "lonely:size,member-type! table:type! used:parameter-type!");
    write("wide", std::string_view("\xff\xfeu\0s\0", 6));
    write("empty", "# nothing\n");
    EXPECT_TRUE(failed_with(run("symtype diff old new --names wide"), 2, {"wide: is not UTF-8 text"}));
    EXPECT_TRUE(failed_with(run("symtype diff old new --names empty"), 2, {"empty: lists no names"}));
}

TEST_F(Scopes, AProgramUsesItsUndefinedAndCopiedSymbols) {
    build_library();
    compile("main.c",
            "extern int table[]; int used(), removed() __attribute__((weak)); int main() { return used() + "
            "removed() + table[1]; }",
            "gcc -o program -Wl,--no-as-needed ./old");
    EXPECT_EQ(brief("old new --used-by program"), "removed:removed table:type! used:parameter-type!");
    EXPECT_TRUE(
        failed_with(run("symtype diff old new --used-by main.c"), 2, {"main.c: not an ELF file", "--names"}));
}

TEST_F(Scopes, VersionsArePairedAsTheLoaderDoes) {
    write("old.map", "V1 { global: f; g; h; local: *; };");
    write("new.map", "V1 { global: f; h; local: *; }; V2 { global: f; g; } V1;");
    write("old.c", "int f(int a) {} int g(int a) {} int h(int a) {}");
    write("new.c", R"(int f1(int a) {} int f2(long a) {} int g(int a) {} int h(long a) {}
                      __asm__(".symver f1, f@V1; .symver f2, f@@V2");)");
    sh(fmt::format("for v in old new; do {} $v.c -Wl,--version-script=$v.map,-soname,lib$v.so -o $v; done",
                   kLibrary));
    EXPECT_EQ(brief("old new"), "f@V2:added g:version! h:parameter-type! soname:property!");
    compile("main.c", "int f(); int main() { return f(); }", "gcc -o program -Wl,--no-as-needed ./new");
    EXPECT_EQ(brief("new old --used-by program"), "f@V2:version,parameter-type! soname:property!");
}

TEST_F(Scopes, StaticsOfOneNameAreNotMixedUp) {
    write("a.c", "static int show(int a) {} void *a = show;");
    write("b.c", "static int show(char *b) {} void *b = show;");
    write("c.c", "int show(double c) {}");
    write("d.c", "static int show(const char *d) {} void *d = show;");
    sh(fmt::format(
        "{0} a.c b.c c.c d.c -o old; {0} d.c c.c b.c a.c -o new; cp new btf; symtype encode btf --into btf;"
        "objcopy -g btf; gcc -w -g -c ?.c; ar rc all.a ?.o; ar rc some.a a.o b.o d.o",
        kLibrary));
    EXPECT_EQ(sh("symtype diff old new --all; symtype diff old btf; symtype diff all.a new --all"), "");
    EXPECT_EQ(brief("all.a some.a"), "show:unexported!");
}

TEST_F(Scopes, AKernelIsAllItsSymbolsOrItsExports) {
    build_kernel(R"(
        #ifdef NEW
        int internal(long a) {} int withdrawn(void) {} int changed(long a) {} int restricted(void) {}
        EXPORT(restricted, "_gpl")
        #else
        int internal(int a) {} int withdrawn(void) {} int changed(int a) {} int restricted(void) {}
        EXPORT(withdrawn, "") EXPORT(restricted, "")
        #endif
        EXPORT(changed, "_gpl"))");
    const std::string exported = "changed:parameter-type! restricted:property! withdrawn:unexported!";
    EXPECT_THAT(brief("old new"), HasSubstr("internal:parameter-type!"));
    EXPECT_EQ(brief("old new --exports"), exported);
    sh("strip old -K none -o old.stripped; strip new -K none -o new.stripped");
    EXPECT_EQ(brief("old.stripped new.stripped --exports"), exported);
    EXPECT_EQ(brief("old new.btf --exports"), "changed:parameter-type!");
    EXPECT_TRUE(
        failed_with(run("symtype diff old.btf new.btf --exports"), 2, {"old.btf: has no table of exports"}));

    compile("m.c", R"(__attribute__((section(".modinfo"))) const char info[] = "license=GPL";
                      int withdrawn(), restricted(), internal(); int init(void) { withdrawn(); restricted(); internal(); })",
            "gcc -w -c -o m.ko");
    EXPECT_EQ(brief("old new --used-by m.ko"), "withdrawn:unexported!");
}

TEST_F(Scopes, ABpfObjectUsesWhatItRelocatesCallsAndAttachesTo) {
    build_kernel(R"(
        #ifdef NEW
        struct mm { long pad; int users; };
        struct task { long noise; int pid, __state; struct mm *mm; struct { int cpu; } info; long flags; };
        enum mode { OTHER, FAST }; int hook(struct task *t, long more) {}
        #else
        struct mm { int users; };
        struct task { int pid, state; struct mm *mm; int cpu, flags, optional, unused; };
        enum mode { FAST, SLOW }; int hook(struct task *t) {} int kfunc(void) {}
        #endif
        enum mode mode;)");
    compile("p.c", R"(
        #pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
        struct mm___mine { int users; };
        struct task { int flags; union { int pid; }; int state, cpu, optional; struct mm___mine *mm; };
        #pragma clang attribute pop
        enum mode { SLOW, FAST };
        extern int kfunc(void) __attribute__((section(".ksyms")));
        __attribute__((section("fentry/hook"))) int probe(struct task *t) {
            int optional = __builtin_preserve_field_info(t->optional, 2) ? t->optional : 0;
            return t->pid + t->state + t->cpu + t->flags + t->mm->users + optional + kfunc() +
                   __builtin_preserve_enum_value(*(enum mode *)FAST, 1);
        })",
            "clang-19 --target=bpfeb -O2 -g -c -o p.o");
    const std::string report = diff("old.btf new.btf --used-by p.o");
    EXPECT_THAT(
        report,
        AllOf(HasSubstr("    pid moved: offset 0 -> 8\n  ! state probably renamed to __state\n"),
              HasSubstr("! cpu moved into a nested struct, as info.cpu"),
              HasSubstr("! flags: int -> long int"), HasSubstr("    removed int optional"),
              HasSubstr("struct mm: compatible\n    users moved"), HasSubstr("    FAST: value 0 -> 1"),
              HasSubstr("! parameter 2 added"), HasSubstr("! int kfunc(void)")));
    EXPECT_THAT(report, AllOf(Not(HasSubstr("noise")), Not(HasSubstr("unused")), Not(HasSubstr("SLOW"))));

    sh("llvm-objcopy-19 --dump-section .BTF.ext=ext p.o; head -c -5 ext >cut; llvm-objcopy-19 "
       "--update-section .BTF.ext=cut p.o");
    EXPECT_TRUE(failed_with(run("symtype diff old new --used-by p.o"), 2, {"p.o: .BTF.ext+0x", "truncated"}));
}

TEST_F(Scopes, AFlavourExcusesOnlyWhatItsTestAvoids) {
    build_kernel(R"(
        #ifdef NEW
        struct both { char now; } both; struct plain { char now; } plain; struct idle { int kept; } idle;
        #else
        struct both { int was, lost; } both; struct plain { int was; } plain; struct idle { int kept, lost; } idle;
        #endif)");
    compile("p.c", R"(
        #pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
        struct both { int lost; }; struct both___old { int was; }; struct both___new { char now; };
        struct plain { int was; }; struct plain___new { char now; };
        struct idle { int lost; }; struct idle___other { int kept; };
        #pragma clang attribute pop
        #define AT(type, member) ((struct type *)p)->member
        #define IF(type, member) __builtin_preserve_field_info(AT(type, member), 2) ? AT(type, member)
        int probe(void *p) {
            return (IF(both___new, now) : AT(both___old, was)) + AT(both, lost) +
                   (IF(plain___new, now) : AT(plain, was)) + (IF(idle___other, kept) : 0) + AT(idle, lost);
        })",
            "clang-19 --target=bpf -O2 -g -c -o p.o");
    EXPECT_EQ(json("old.btf new.btf --used-by p.o",
                   "*sorted(n + '.' + c['old']['name'] + ':' + c['impact'] for n in found "
                   "for c in found[n]['changes'] if c['change'] == 'member-removed')"),
              "both.lost:breaking both.was:compatible idle.lost:breaking plain.was:compatible");
}

}  // namespace
}  // namespace symtype::test
