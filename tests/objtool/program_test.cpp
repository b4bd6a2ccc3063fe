// symtype-objtool as kbuild and its users meet it, and the kernel's side of `check` and `unwind`.

#include <random>

#include "kernel/objtool/process.h"
#include "objtool/kernel_object.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kSound = "FUNC(f) NO_ENDBR; push %rax; pop %rax; ret; END(f)";
constexpr std::string_view kFaulty = "FUNC(f) NO_ENDBR; push %rax; ret; END(f)";

std::string defines(std::string_view prefix, std::string_view names, int first = 0) {
    std::istringstream words{std::string(names)};
    std::string text;
    for (std::string word; words >> word;) text += fmt::format("#define {}{}\t\t{}\n", prefix, word, first++);
    return text;
}

class Program : public KernelObject {
public:
    /// The parts of a kernel tree that say which release it is like.
    void write_tree(bool later_orc, bool later_annotations, bool later_options) const {
        write(
            "tree/arch/x86/include/asm/orc_types.h",
            defines("ORC_REG_", later_orc ? "UNDEFINED AX DX SP BP DI R10 R13 PREV_SP SP_INDIRECT BP_INDIRECT"
                                          : "UNDEFINED PREV_SP DX DI BP SP R10 R13 BP_INDIRECT SP_INDIRECT") +
                defines("ORC_REG_", "MAX", 15) +
                defines("ORC_TYPE_", "UNDEFINED END_OF_STACK CALL REGS REGS_PARTIAL"));
        write(
            "tree/include/linux/objtool_types.h",
            defines("UNWIND_HINT_TYPE_", "UNDEFINED END_OF_STACK CALL REGS REGS_PARTIAL FUNC SAVE RESTORE") +
                defines("ANNOTYPE_",
                        later_annotations ? "NOENDBR RETPOLINE_SAFE INSTR_BEGIN INSTR_END UNRET_BEGIN "
                                            "IGNORE_ALTS INTRA_FUNCTION_CALL REACHABLE NOCFI"
                                          : "",
                        1));
        write("tree/include/linux/compiler.h", "");
        write("tree/scripts/Makefile.lib", later_options ? "args += --fineibt\n" : "args += --cfi\n");
    }
};
INSTANTIATE_TEST_SUITE_P(All, Program, testing::ValuesIn(kReleases), kByName);

TEST_P(Program, TakesItsDialectFromTheTree) {
    const bool later = GetParam().is_later;
    assemble("FUNC(f) call give_up; END(f); FUNC(g) ret; END(g)");
    write_tree(later, later, later);
    EXPECT_THAT(run("cp a.o b.o; srctree=tree symtype-objtool --orc b.o").err, HasSubstr("fall-through"));
    write("tree/tools/objtool/noreturns.h", "/* NORETURN(f) */\nNORETURN(give_up)\n");
    EXPECT_EQ(sh("cp a.o ours.o; srctree=tree symtype-objtool --orc ours.o 2>&1"), "");
    write("build/Makefile", "# Made by kbuild\ninclude ../tree/Makefile\n");
    sh("cp a.o b.o; symtype-objtool --kernel-tree build --orc b.o; cmp b.o ours.o");
    EXPECT_TRUE(
        failed_with(run("srctree=tree symtype-objtool --kernel-t other --orc a.o"), 255, {"in full"}));
    EXPECT_EQ(bytes(".orc_unwind").substr(0, 12), later ? "080000000302" : "080000000502");
}

TEST_P(Program, RefusesKernelsThatItWasNotTestedWith) {
    const bool later = GetParam().is_later;
    assemble(kSound);
    const std::string before = read("a.o");
    const auto attempt = [&] { return run("symtype-objtool --kernel-tree=tree --orc a.o"); };
    EXPECT_TRUE(failed_with(run("env -u srctree symtype-objtool --orc a.o"), 255, {"--kernel-tree"}));
    EXPECT_TRUE(failed_with(attempt(), 255, {"tree/arch/x86/include/asm/orc_types.h"}));
    write_tree(later, !later, later);
    EXPECT_TRUE(failed_with(attempt(), 255, {"annotations", "not tested"}));
    write_tree(later, later, !later);
    EXPECT_TRUE(failed_with(attempt(), 255, {"options", "not tested"}));
    write_tree(!later, !later, !later);
    EXPECT_TRUE(failed_with(attempt(), 255, {"a.o", fmt::format("like Linux {}", GetParam().number)}));
    write_tree(later, later, later);
    sh("sed -i 's/REG_R13/REG_R14/' tree/arch/x86/include/asm/orc_types.h");
    EXPECT_TRUE(failed_with(attempt(), 255, {"orc_types.h", "numbered"}));
    write_tree(false, false, false);
    write("tree/include/linux/compiler.h", ".pushsection .discard.unreachable");
    EXPECT_TRUE(failed_with(attempt(), 255, {"annotated"}));
    EXPECT_EQ(read("a.o"), before);
}

TEST_P(Program, WritesNothingWhenAskedNotToOrWhenItFails) {
    assemble(kFaulty);
    EXPECT_TRUE(failed_with(run_ours("--orc --werror"), 1, {"ours.o: error: objtool: f+0x1"}));
    EXPECT_EQ(read("ours.o"), read("a.o"));
    EXPECT_TRUE(failed_with(run_ours("--orc --dry-run --sec-address"), 0, {"f+0x1 (.text+0x1)"}));
    EXPECT_EQ(read("ours.o"), read("a.o"));
    EXPECT_EQ(run_ours("--orc --output b.o").status, 0);
    EXPECT_EQ(read("ours.o"), read("a.o"));
    EXPECT_EQ(run_ours("--orc --backup").status, 0);
    EXPECT_EQ(read("ours.o"), read("b.o"));
    EXPECT_EQ(read("ours.o.orig"), read("a.o"));
    const std::string command = fmt::format("symtype-objtool --kernel {} --orc b.o", GetParam().number);
    EXPECT_TRUE(failed_with(run("cp a.o b.o; OBJTOOL_ARGS=' --werror' " + command), 1, {"f+0x1"}));
    EXPECT_THAT(run("(ulimit -f 1; " + command + ") 2>&1 | cat").out, HasSubstr("b.o: cannot write"));
    EXPECT_EQ(read("b.o"), read("a.o"));
}

TEST_P(Program, OptionsMeanWhatTheyDoInThatRelease) {
    assemble(kSound);
    process(GetParam().is_later ? "--orc -o ours.o --dry-run" : "-o");
    EXPECT_EQ(targets(".orc_unwind_ip") == "no section", GetParam().is_later);
    for (const auto& [options, complaint] :
         std::map<std::string_view, std::string_view>{{"--link", "no action"},
                                                      {"--ibt", "--link"},
                                                      {"--orc --dump", "--dump"},
                                                      {"--orc --mnop", "--mcount"},
                                                      {"--hacks=all", "'all'"},
                                                      {"--prefix=x", "'x'"},
                                                      {"--disas", "--disas"},
                                                      {"--orc --trace=f", "--trace"},
                                                      {"klp diff", "klp"},
                                                      {"--orc --frob", "--frob"},
                                                      {"--orc a.o", "one object"}})
        EXPECT_TRUE(failed_with(run_ours(options), 255, {complaint}));
}

TEST_P(Program, PrintsOrc) {
    assemble(kSound);
    process("--orc");
    const std::string kernel = fmt::format(" --kernel {}", GetParam().number);
    EXPECT_EQ(sh("symtype-objtool --dump ours.o" + kernel),
              ".text+0:type:call sp:sp+8 bp:(und) signal:0\n.text+1:type:call sp:sp+16 bp:(und) signal:0\n"
              ".text+2:type:call sp:sp+8 bp:(und) signal:0\n.text+3:type:(und) sp:(und) bp:(und) signal:0\n");
    write("kernel.ld",
          "SECTIONS { . = 0xffffffff81000000; .text : { *(.text) } /DISCARD/ : { *(.discard.*) } }");
    sh("ld -T kernel.ld -e f ours.o -o vmlinux");
    EXPECT_TRUE(failed_with(run("symtype unwind --format orc vmlinux"), 2, {"vmlinux", "--kernel"}));
    EXPECT_THAT(sh("symtype unwind --format orc vmlinux" + kernel),
                HasSubstr("ffffffff81000001:type:call sp:sp+16 bp:(und) signal:0 <f+0x1>\n"));
    EXPECT_THAT(
        sh("symtype unwind --format orc --json vmlinux" + kernel),
        HasSubstr(R"({"address":"0xffffffff81000001","symbol":"f","offset":1,"type":"call","sp":"sp+16")"));
    EXPECT_TRUE(failed_with(run("symtype unwind --format orc a.o"), 2, {"a.o", "no ORC"}));
}

TEST_P(Program, CheckFollowsTheKernelsHints) {
    assemble(
        "CODE(entry) HINT_REGS(ORC_SP, 0); push %rax; pop %rax; iretq; END(entry); FUNC(f) call panic; "
        "END(f)");
    EXPECT_EQ(sh("symtype check a.o"), "");
    assemble("CODE(entry) HINT_REGS(ORC_SP, 0); jz 1f; push %rax; 1: iretq; END(entry)");
    EXPECT_EQ(run("symtype check a.o").out,
              "a.o: entry+0x3: error: paths meet with different frames: cfa=rsp+0 (registers) and cfa=rsp+8 "
              "(registers) [stack-conflict]\n");
    EXPECT_EQ(sh("symtype check --ignore 'stack-*:entry' a.o"), "");
}

TEST_P(Program, DamagedObjectsAreProcessedOrRefused) {
    assemble(
        R"(FUNC(f) endbr64; STAC; may_fault 1f; mov (%rdi), %eax; 1: CLAC; HINT_SAVE; push %rbp; jump_label 2f, 2
                call __SCT__x; 2: pop %rbp; jmp *9f(,%rax,8); 3: HINT_RESTORE; UNRET_BEGIN; jmp __x86_return_thunk; END(f)
                .section .rodata; 9: .quad 3b, f; .data; .quad __SCK__x)");
    const std::string sound = read("a.o");
    objtool::Options options{
        .kernel = {&objtool::dialect_named(GetParam().number)}, .prefix = 1, .linked = true};
    options.orc = options.user_access = options.noinstr = options.unret = options.retpoline =
        options.rethunk = true;
    options.ibt = options.static_calls = options.blank_jump_labels = options.no_absolute = true;
    std::mt19937 random(1);
    int refused = 0;
    constexpr int kMutants = 600;
    for (int mutant = 0; mutant < kMutants; ++mutant) {
        std::string damaged = sound;
        for (int change = 0; change < 4; ++change)
            damaged[random() % damaged.size()] =
                static_cast<char>(random() % 3 == 0 ? random() : random() % 16);
        try {
            const object::ElfFile elf(Blob::copy_of({"damaged.o"}, as_bytes(damaged)));
            object::ElfEditor editor(elf);
            objtool::process(elf, options, &editor);
            EXPECT_FALSE(editor.to_bytes().empty());
        } catch (const Error& error) {
            EXPECT_THAT(error.what(), HasSubstr("damaged.o"));
            ++refused;
        }
    }
    EXPECT_GT(refused, kMutants / 10);
    EXPECT_LT(refused, kMutants * 9 / 10);
}

}  // namespace
}  // namespace symtype::test
