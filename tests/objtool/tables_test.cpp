// What is written for sound code. Where the real objtool is at hand, it must write the same.

#include <fmt/ranges.h>
#include <random>

#include "objtool/kernel_object.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Tables : public KernelObject {
public:
    [[nodiscard]] std::string orc_of(std::string_view source,
                                     std::string_view options = "--orc --uaccess") const {
        assemble(source);
        process(options);
        return orc();
    }
};
INSTANTIATE_TEST_SUITE_P(All, Tables, testing::ValuesIn(kReleases), kByName);

TEST_P(Tables, RegistersAreNumberedAsInThatRelease) {
    EXPECT_EQ(orc_of("FUNC(f) push %rbp; pop %rbp; ret; END(f)"),
              "0 sp+8; 1 sp+16 bp=prevsp-16; 2 sp+8; 3 (und)");
    EXPECT_EQ(bytes(".orc_unwind"), GetParam().is_later ? "0800000003021000f0ff8302080000000302000000000000"
                                                        : "0800000005021000f0ff1502080000000502000000000000");
}

TEST_P(Tables, Frames) {
    EXPECT_EQ(
        orc_of(
            "FUNC(f) push %rbp; mov %rsp, %rbp; and $-32, %rsp; sub %rax, %rsp; call g; leave; ret; END(f)"),
        "0 sp+8; 1 sp+16 bp=prevsp-16; 4 bp+16 bp=prevsp-16; 11 sp+8; 12 (und)");
    EXPECT_EQ(
        orc_of(
            "FUNC(f) sub $16, %rsp; mov %rbp, 8(%rsp); mov 8(%rsp), %rbp; lea 16(%rsp), %rsp; ret; END(f)"),
        "0 sp+8; 4 sp+24; 9 sp+24 bp=prevsp-16; e sp+24; 13 sp+8; 14 (und)");
    EXPECT_EQ(orc_of("FUNC(f) mov %rsp, %rax; push %rcx; mov %rax, %rsp; ret; END(f)"),
              "0 sp+8; 4 sp+16; 7 sp+8; 8 (und)");
    EXPECT_EQ(orc_of("FUNC(f) mov %rsp, (%rdi); mov %rdi, %rsp; call g; pop %rsp; ret; END(f)"),
              "0 sp+8; 6 (sp)+8; c sp+8; d (und)");
    EXPECT_EQ(orc_of("FUNC(f) push %rbx; mov %rsp, (%rdi); mov (%rsi), %rsp; pop %rbx; ret; END(f)"),
              "0 sp+8; 1 sp+16; 8 sp+8; 9 (und)");
    EXPECT_EQ(orc_of("FUNC(f) sub $40, %rsp; iretq; ret; END(f)"), "0 sp+8; 4 sp+48; 6 sp+8; 7 (und)");
    EXPECT_EQ(orc_of("FUNC(f) LOCAL_CALL; call 1f; int3; 1: add $8, %rsp; ret; END(f)"),
              "0 sp+8; 5 (und); 6 sp+16; a sp+8; b (und)");
}

TEST_P(Tables, APointerThatHitsTheSavedFramePointerIsNoFrame) {
    EXPECT_EQ(orc_of("FUNC(f) push %rbp; push %rax; lea 8(%rsp), %rbp; mov %rdi, %rbp; call g; pop %rax; pop "
                     "%rbp; ret; END(f)"),
              "0 sp+8; 1 sp+16 bp=prevsp-16; 2 sp+24 bp=prevsp-16; 10 sp+16 bp=prevsp-16; 11 sp+8; 12 (und)");
}

TEST_P(Tables, LeaveRestoresAFramePointerThatALeaHasSet) {
    EXPECT_EQ(orc_of("FUNC(f) push %rbp; push %rax; lea 8(%rsp), %rbp; leave; ret; END(f)"),
              "0 sp+8; 1 sp+16 bp=prevsp-16; 2 sp+24 bp=prevsp-16; 8 sp+8; 9 (und)");
}

TEST_P(Tables, TheFrameOutlastsASecondSaveOfItsPointer) {
    // objtool takes the first pop for the end of the frame.
    for (const char* middle :
         {"push %rbp; nop; nop; nop; nop; nop; nop; pop %rbp", "mov %rbp, (%rsp); mov (%rsp), %rbp"}) {
        assemble(fmt::format(
            "FUNC(f) push %rbp; mov %rsp, %rbp; and $-32, %rsp; {}; call g; leave; ret; END(f)", middle));
        EXPECT_EQ(run_ours("--orc").err, "");
        EXPECT_EQ(orc(), "0 sp+8; 1 sp+16 bp=prevsp-16; 4 bp+16 bp=prevsp-16; 16 sp+8; 17 (und)");
    }
}

TEST_P(Tables, InstructionsThatTheDecoderLacks) {
    // SHA512, SM3 with an index and an immediate, WRMSRNS, LKGS, and Xen's prefix on CPUID.
    EXPECT_EQ(
        orc_of(R"(FUNC(f) .byte 0xc4, 0xe2, 0x7f, 0xcc, 0xc1, 0xc4, 0xe3, 0x79, 0xde, 0x44, 0x08, 0x55, 0x55
                        .byte 0x0f, 0x01, 0xc6, 0xf2, 0x0f, 0x00, 0xf7; ud2; .ascii "xen"; cpuid; push %rax; ud2; END(f))"),
        "0 sp+8; 1c sp+16; 1e (und)");
}

TEST_P(Tables, RealignmentThroughARegister) {
    EXPECT_EQ(orc_of(R"(FUNC(f) lea 8(%rsp), %r10; and $-32, %rsp; push -8(%r10); push %rbp; mov %rsp, %rbp
                        push %r10; push %rbx; call g; pop %rbx; pop %r10; pop %rbp; lea -8(%r10), %rsp; ret; END(f))"),
              "0 sp+8; 9 r10+0; 11 r10+0 bp=bp+0; 13 (bp-8) bp=bp+0; 1c r10+0 bp=bp+0; 1d r10+0; 21 sp+8; 22 "
              "(und)");
    EXPECT_EQ(
        orc_of(
            R"(FUNC(f) push %r13; lea 16(%rsp), %r13; and $-32, %rsp; push -8(%r13); push %rbp; mov %rsp, %rbp
                        push %r13; call g; mov -8(%rbp), %r13; leave; lea -16(%r13), %rsp; pop %r13; ret; END(f))"),
        "0 sp+8; 2 sp+16; b r13+0; 13 r13+0 bp=bp+0; 15 (bp-8) bp=bp+0; 1e r13+0 bp=bp+0; 1f r13+0; 23 "
        "sp+16; 25 sp+8; 26 (und)");
}

TEST_P(Tables, Hints) {
    EXPECT_EQ(
        orc_of(
            R"(CODE(f) HINT_IRET; push %rax; nop; HINT_REGS(ORC_DI, 0); mov %rdi, %rsp; HINT_REGS(ORC_SP_INDIRECT, 0)
                        nop; HINT_UNDEFINED; push %rax; HINT_END; iretq; END(f))"),
        "0 regs (partial) sp+0 signal; 1 regs (partial) sp+8 signal; 2 regs di+0 signal; 5 regs (sp)+0 "
        "signal; 6 (und); 7 end; 9 (und)");
    EXPECT_EQ(orc_of("FUNC(f) push %rbx; HINT_SAVE; ud2; HINT_RESTORE; pop %rbx; ret; END(f)"),
              "0 sp+8; 1 sp+16; 4 sp+8; 5 (und)");
    EXPECT_EQ(orc_of("FUNC(f) push %rax; ret; END(f); UNCHECKED(f); FUNC(g) ret; END(g)"), "2 sp+8; 3 (und)");
    EXPECT_EQ(orc_of("FUNC(f) REACHABLE(ud2); push %rax; ud2; END(f)"), "0 sp+8; 3 sp+16; 5 (und)");
}

TEST_P(Tables, ReplacementsShareTheTableOfTheirSite) {
    EXPECT_EQ(orc_of(R"(FUNC(f) alternative "call g", "pushf; pop %rax", 5; ret; END(f))"),
              "0 sp+8; 1 sp+16; 2 sp+8; 6 (und)");
    EXPECT_EQ(
        orc_of(
            R"(FUNC(f) alternative "ud2", "jmp 1f; int3; 1:", 4; push %rax; alternative "ud2", "ud2", 2; END(f))"),
        "0 sp+8; 5 sp+16; 7 (und)");
}

TEST_P(Tables, ATailCallNeverMakesAFunctionNoreturn) {
    EXPECT_EQ(orc_of("LOCAL_FUNC(a) ud2; END(a); LOCAL_FUNC(b) jmp a; END(b); FUNC(f) call b; push %rax; "
                     "call a; nop; END(f)"),
              "0 sp+8; a sp+16; f (und); 10 (und)");
}

TEST_P(Tables, SwitchesAndColdParts) {
    EXPECT_EQ(orc_of(R"(FUNC(f) push %rax; jmp *9f(,%rdi,8); 1: pop %rax; ret; 2: push %rax; ud2; END(f)
                        .section .text.unlikely, "ax"; LOCAL_FUNC(f.cold) 3: jmp 1b; END(f.cold)
                        .section .rodata; 9: .quad 1b, 2b, 3b)"),
              "0 sp+8; 1 sp+16; 9 sp+8; a sp+16; b sp+24; d (und); 0 sp+16; 5 (und)");
}

TEST_P(Tables, Sites) {
    assemble(
        R"(FUNC(f) endbr64; call __fentry__; call g; call __SCT__x; call __x86_indirect_thunk_rax; jz __SCT__x
                jnz __x86_indirect_thunk_rcx; jmp __x86_return_thunk; END(f)
                FUNC(g) endbr64; jmp __x86_return_thunk; END(g)
                .data; .quad g, __SCK__x)");
    process("--static-call --retpoline --rethunk --hacks=skylake --mcount --mnop --ibt --link");
    EXPECT_EQ(targets(".static_call_sites"), ".text+0x18 __SCK__x+0x1 .text+0xe __SCK__x+0x0");
    EXPECT_EQ(targets(".retpoline_sites"), ".text+0x1e .text+0x13");
    EXPECT_EQ(targets(".return_sites"), ".text+0x24 .text+0x2d");
    EXPECT_EQ(targets(".call_sites"), ".text+0x9");
    EXPECT_EQ(targets("__mcount_loc"), ".text+0x4");
    EXPECT_EQ(targets(".ibt_endbr_seal"), ".text+0x0");
    EXPECT_THAT(bytes(".text"), testing::StartsWith("f30f1efa0f1f440000e8"));
    EXPECT_THAT(targets(".text"), Not(HasSubstr("__fentry__")));
}

TEST_P(Tables, AModuleMayLackTheKeyOfAStaticCall) {
    assemble("FUNC(f) call __SCT__x; ret; END(f)");
    process("--static-call --module");
    EXPECT_EQ(targets(".static_call_sites"), ".text+0x0 __SCT__x+0x0");
}

TEST_P(Tables, Patches) {
    assemble(R"(FUNC(f) jump_label 1f, 2; jump_label 1f, 0; jump_label f.cold, 2; 1: ret; END(f)
                .section .text.unlikely, "ax"; LOCAL_FUNC(f.cold) ret; END(f.cold)
                .section .noinstr.text, "ax"; FUNC(g) call __sanitizer_cov_trace_pc; jmp __sanitizer_cov_trace_pc; END(g))");
    process("--hacks --orc");
    EXPECT_EQ(bytes(".text"), "6690eb050f1f440000c3");
    EXPECT_EQ(bytes(".noinstr.text"), "0f1f440000c3cc0f1f00");
    EXPECT_EQ(targets(".text") + targets(".noinstr.text"), "");
}

TEST_P(Tables, CompiledCodeKeepsItsDebugInformationAndLinks) {
    compile("a.c",
            R"(int counter; static __attribute__((noinline)) int twice(int x) { return 2 * x + counter; }
                      int main(int count, char** words) { return twice(count) + !words - 2; })",
            "gcc -O2 -g -fno-pie -fcf-protection=none -fpatchable-function-entry=16,16 -c -o a.o");
    process("--prefix=16 --orc");
    EXPECT_EQ(sh("nm ours.o | grep pfx | cut -c18-"), "T __pfx_main\nt __pfx_twice\n");
    EXPECT_THAT(orc(), testing::StartsWith("0 sp+8"));
    EXPECT_EQ(sh("readelf -wi ours.o"), sh("readelf -wi a.o"));
    sh("gcc -no-pie ours.o -o program && ./program");
}

TEST_P(Tables, ALargeObjectThatIsCopiedEarlyIsStillPatchedAndRenumbered) {
    assemble(R"(1: .skip 16, 0x90; LOCAL_FUNC(f) jump_label 2f, 2; call g; 2: ret; END(f)
                .section __patchable_function_entries, "aw"; .quad 1b
                .section .debug_info; .rept 200000; .quad g; .endr; .quad key)");
    process("--prefix=16 --hacks --orc");
    EXPECT_EQ(bytes(".text").substr(32), "6690e800000000c3");
    EXPECT_EQ(sh("readelf -rW ours.o | grep R_X86_64_64 | awk '{print $5}' | uniq -c | tr -s ' \\n' ' '"),
              " 1 .text 200000 g 1 key ");
}

TEST_P(Tables, Kcfi) {
    compile("a.c", "int f(int (*g)(void)) { return g() + 1; }",
            "clang-19 -O2 -fno-pie -fsanitize=kcfi -fpatchable-function-entry=11,11 -c -o a.o");
    process(GetParam().is_later ? "--prefix=11 --cfi --fineibt --orc" : "--cfi --orc");
    EXPECT_EQ(targets(".cfi_sites"), ".text+0x0");
    EXPECT_THAT(sh("nm -S ours.o"), HasSubstr(GetParam().is_later ? "10 T __cfi_f" : "05 T __cfi_f"));
}

/// A function of nested frames and branches. A label before each instruction says what the CFA is there.
class RandomFunction {
public:
    explicit RandomFunction(std::mt19937& random) : random_(random) {}

    std::string make(int number) {
        source_ = fmt::format("FUNC(f{})\n", number);
        number_ = number;
        block(3);
        emit("ret");
        return source_ + fmt::format("END(f{})\n", number);
    }

private:
    void emit(const std::string& instruction, int pushed = 0) {
        source_ += fmt::format("at_{}_{}_is_{}: {}\n", number_, labels_++, depth_, instruction);
        depth_ += pushed;
    }

    void block(int levels) {  // NOLINT(misc-no-recursion): `levels` bounds it
        for (auto count = random_() % 4; count > 0 && levels > 0; --count) {
            const int size = 8 * static_cast<int>(1 + random_() % 40);
            const std::string reg = std::array{"%rax", "%rbx", "%r12", "%r15"}[static_cast<size_t>(levels)];
            const std::string label = fmt::format(".L{}_{}", number_, labels_);
            const std::array<std::tuple<std::string, std::string, int>, 6> forms = {{
                {"push " + reg, "pop " + reg, 8},
                {fmt::format("sub ${}, %rsp", size), fmt::format("lea {}(%rsp), %rsp", size), size},
                {"pushf", "popf", 8},
                {"jz " + label, label + ": nop", 0},
                {label + ": call g", "jnz " + label, 0},
                {fmt::format("may_fault {}; mov (%rdi), %eax", label), label + ": nop", 0},
            }};
            const auto& [open, close, pushed] = forms[random_() % forms.size()];
            emit(open, pushed);
            block(levels - 1);
            emit(close, -pushed);
        }
    }

    std::mt19937& random_;
    std::string source_;
    int number_ = 0;
    int labels_ = 0;
    int depth_ = 8;
};

TEST_P(Tables, RandomFunctionsHaveTheirTrueDepthAtEachInstruction) {
    std::mt19937 random(6);
    std::string source;
    for (int number = 0; number < 60; ++number) source += RandomFunction(random).make(number);
    std::map<uint64_t, std::string> rows;
    std::istringstream table(orc_of(source));
    for (std::string address, rule; table >> address >> rule;) rows[std::stoull(address, nullptr, 16)] = rule;
    std::istringstream labels(sh("nm a.o | grep ' at_'"));
    size_t checked = 0;
    for (std::string address, type, name; labels >> address >> type >> name; ++checked) {
        ASSERT_EQ(std::prev(rows.upper_bound(std::stoull(address, nullptr, 16)))->second,
                  fmt::format("sp+{};", name.substr(name.rfind('_') + 1)))
            << name;
    }
    EXPECT_GT(checked, 500U);
}

}  // namespace
}  // namespace symtype::test
