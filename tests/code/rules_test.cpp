#include "assembly.h"

namespace symtype::test {
namespace {

struct Case {
    const char* name;
    std::string source;
    /// Each line without "a.o: ".
    std::string findings{};
    Toolchain toolchain = kGccX86;
    const char* options = "--ignore missing-cfi";
};

class Rules : public Assembly, public testing::WithParamInterface<Case> {};

TEST_P(Rules, GiveTheseFindings) {
    assemble(GetParam().source, GetParam().toolchain);
    const Outcome outcome = run(fmt::format("symtype check {} a.o | sed 's/^a.o: //'", GetParam().options));
    const std::string& findings = GetParam().findings;
    EXPECT_EQ(outcome.out, findings.empty() ? "" : findings + "\n") << outcome.err;
    EXPECT_EQ(outcome.status,
              findings.find("error: ") != std::string::npos || findings.find("warning: ") != std::string::npos
                  ? 1
                  : 0);
}

std::string f(std::string_view body, std::string_view name = "f") { return Assembly::function(body, name); }
std::string with_cfi(std::string_view body) {
    return f(fmt::format(".cfi_startproc; {}; .cfi_endproc", body));
}
std::string helper(std::string_view body) {
    return fmt::format("SYM_FUNC_START_LOCAL(helper); {}; SYM_FUNC_END(helper)\n", body);
}

std::vector<Case> symbol_cases() {
    return {
        {"CodeAfterTheEnd", f("ret") + "xor %eax, %eax; ret",
         ".text+0x1: warning: this code belongs to no symbol [code-outside-symbol]"},
        {"SizeTooSmall", f("jz 1f; ret") + "1: inc %eax; ret",
         ".text+0x3: warning: f leads to this code, which belongs to no symbol [code-outside-symbol]"},
        {"MissingEnd", "SYM_FUNC_START(f); ret",
         "f+0x0: warning: the symbol has no type and no size; is its END missing? [missing-type]"},
        {"MissingLocalEnd", f("call g; ret") + "SYM_FUNC_START_LOCAL(g); ret",
         "g+0x0: warning: the symbol has no type and no size; is its END missing? [missing-type]"},
        {"MissingDataEnd", ".data; SYM_DATA(a, .long 0); SYM_DATA_START(d); .long 1",
         "d+0x0: warning: the symbol has no type and no size; is its END missing? [missing-type]"},
        {"MissingSize", ".globl f; .type f, @function; f: ret",
         "f+0x0: warning: the function has no size [missing-size]"},
        {"Overlap",
         "SYM_FUNC_START(f); nop; SYM_FUNC_START_NOALIGN(g); ret; SYM_FUNC_END(f); nop; SYM_FUNC_END(g)",
         "g+0x0: warning: starts inside f, which runs on for 1 more bytes [overlap]"},
        {"FunctionInData", ".data;" + f(".long 1"),
         "f+0x0: error: is marked as a function, but .data is not executable [data-as-code]"},
        {"TableMarkedAsFunction", f("mov helper(%rip), %eax; ret") + helper(".byte 6, 7, 6, 7"),
         "helper+0x0: error: is marked as a function, but is read as data and makes no sense as code "
         "[data-as-code]"},
        {"StringMarkedAsFunction", f(".asciz \"Hello, world: a greeting\""),
         "f+0x0: error: is marked as a function, but holds text [data-as-code]"},
        {"RunsIntoData", f("inc %eax") + "SYM_DATA(d, .long 1)",
         "f+0x0: error: goes on to d, which is data [data-as-code]"},
        {"ConstantsInText", f("mov 1f(%rip), %eax; lea 2f(%rip), %rdx; ret; 1: .long 0x50505050") +
                                "2: .asciz \"some text\"\n" + f("ret", "g")},
        {"FallThrough", f("inc %eax") + f("ret", "g"), "f+0x0: warning: falls through into g [fall-through]"},
        {"FallThroughAfterCall", f("call g") + f("ret", "g"),
         "f+0x0: warning: falls through into g [fall-through]"},
        {"EndsInNoreturnCall", f("push %rax; call die") + f("ret", "g")},
        {"FallThroughAfterUndefinedCall", f("call log") + f("ret", "g"),
         "f+0x0: warning: falls through into g [fall-through]"},
        {"ArmFallThroughAfterUndefinedCall", with_cfi("bl log") + f("ret", "g"),
         "f+0x0: warning: falls through into g [fall-through]", kGccArm},
        {"EndsInKnownNoreturnCall", f("call abort") + f("call die", "g"), "", kGccX86,
         "--ignore missing-cfi --noreturn die"},
        {"DataInTextWithoutEnd", "SYM_DATA_START(d); .long 0x50, 2\n" + f("ret"),
         "d+0x0: warning: the symbol has no type and no size; is its END missing? [missing-type]"},
        {"ReadDataInTextWithoutEnd", f("mov d(%rip), %eax; ret") + "SYM_DATA_START(d); .long 0xc350",
         "d+0x0: warning: the symbol has no type and no size; is its END missing? [missing-type]"},
        {"SpecialCodeIsExempt",
         "SYM_CODE_START(c); UNWIND_HINT_FUNC; pop %rbx; jz 1f; ret; 1: nop; SYM_CODE_END(c)"},
    };
}

std::vector<Case> stack_cases() {
    return {
        {"Unbalanced", f("push %rbx; ret"),
         "f+0x1: error: leaves with 8 bytes still on the stack [unbalanced-stack]"},
        {"UnbalancedTailCall", f("pop %rax; jmp g"),
         "f+0x1: error: leaves having popped 8 bytes more than it pushed [unbalanced-stack]"},
        {"AlignedAndNotRestored", f("mov %rsp, %rax; and $-32, %rsp; ret"),
         "f+0x7: error: leaves without restoring the stack pointer [unbalanced-stack]"},
        {"Conflict", f("jz 1f; push %rax; 1: ret"),
         "f+0x3: error: paths meet here with 0 and 8 bytes on the stack [stack-conflict]"},
        {"PushInLoop", f("1: push %rax; dec %edi; jnz 1b; ud2"),
         "f+0x0: error: paths meet here with 0 and 8 bytes on the stack [stack-conflict]"},
        {"ConflictAfterCall", f("jz 1f; push %rax; call g; 1: ret"),
         "f+0x8: error: paths meet here with 0 and 8 bytes on the stack [stack-conflict]"},
        {"NoreturnByOption", f("jz 1f; push %rax; call g; 1: ret"), "", kGccX86,
         "--ignore missing-cfi --noreturn g"},
        {"Clobber", f("xor %ebx, %ebx; ret"),
         "f+0x2: error: leaves without restoring rbx [clobbered-register]"},
        {"ImplicitClobber", f("cpuid; ret"),
         "f+0x2: error: leaves without restoring rbx [clobbered-register]"},
        {"PopsInWrongOrder", f("push %rbx; push %rbp; pop %rbx; pop %rbp; ret"),
         "f+0x4: error: leaves without restoring rbx, rbp [clobbered-register]"},
        {"SlotOverwritten", f("push %r12; movups %xmm0, -8(%rsp); pop %r12; ret"),
         "f+0x9: error: leaves without restoring r12 [clobbered-register]"},
        {"RedZoneLostInCall", f("mov %rbx, -16(%rsp); call g; mov -16(%rsp), %rbx; ret"),
         "f+0xf: error: leaves without restoring rbx [clobbered-register]"},
        {"HelperHasOwnConvention", f("push %rbx; call helper; pop %rbx; ret") + helper("inc %ebx; ret")},
        {"CallerAnswersForHelper", f("call helper; ret") + helper("inc %ebx; ret"),
         "f+0x5: error: leaves without restoring rbx [clobbered-register]"},
        {"ReturnAddressOverwritten", f("push %rbx; mov %rdi, 8(%rsp); pop %rbx; ret"),
         "f+0x7: error: leaves with its return address overwritten [clobbered-register]"},
        {"ReturnAddressOverwrittenBeforeTailCall", f("movl $0, 4(%rsp); jmp g"),
         "f+0x8: error: leaves with its return address overwritten [clobbered-register]"},
        {"ReturnAddressAdvanced", f("addq $5, (%rsp); ret"),
         "f+0x5: error: leaves with its return address overwritten [clobbered-register]"},
        {"FenceOnTheReturnAddress", f("lock orl $0, (%rsp); shlq $0, (%rsp); notq (%rsp); notq (%rsp); ret")},
        {"ReturnAddressPutBack", f("pop %rdi; syscall; push %rdi; ret") + f("pop %rax; jmp *%rax", "g")},
        {"Retpoline", f("call 2f; 1: pause; jmp 1b; 2: mov %rax, (%rsp); ret")},
        {"UndecodableEndsOneFunction", f(".byte 6; ret") + f("push %rax; ret", "g"),
         "f+0x0: note: these bytes are no known instruction [undecodable]\ng+0x1: error: leaves with 8 bytes "
         "still on the stack [unbalanced-stack]"},
        {"UnknownJump", f("push %rbx; jmp *%rdi"),
         "f+0x1: note: cannot tell where this jump goes [unknown-jump]"},
        {"UnknownStack", f("mov %rdi, %rsp; ud2"),
         "f+0x3: note: cannot tell where the caller's frame is from here on [unknown-stack]"},
        {"NoFrameRecord", f("push %rax; call g; pop %rax; ret"),
         "f+0x1: warning: calls without having pointed rbp at a frame record [frame-pointer]", kGccX86,
         "--ignore missing-cfi --frame-pointer"},
        {"FramePointerAsScratch", f("push %rbp; xor %ebp, %ebp; pop %rbp; ret"),
         "f+0x3: warning: rbp points at no frame record here [frame-pointer]", kGccX86,
         "--ignore missing-cfi --frame-pointer"},
        {"FrameRecord", f("push %rbp; mov %rsp, %rbp; call g; leave; ret"), "", kGccX86,
         "--ignore missing-cfi --frame-pointer"},
        {"ArmUnbalanced", f("sub sp, sp, #32; ret"),
         "f+0x4: error: leaves with 32 bytes still on the stack [unbalanced-stack]", kGccArm},
        {"ArmLinkLost", f("bl g; ret"), "f+0x4: error: leaves without restoring x30 [clobbered-register]",
         kGccArm},
        {"ArmVectorClobber", f("movi v8.4s, #1; ld1 {v15.16b, v16.16b}, [x0]; umov w19, v0.b[1]; ret"),
         "f+0xc: error: leaves without restoring x19, d8, d15 [clobbered-register]", kGccArm},
        {"ArmScalableClobber",
         f(".arch armv8-a+sve; mov z9.s, #1; ptrue p8.b; ld2b {z7.b, z8.b}, p0/z, [x0]; ret"),
         "f+0xc: error: leaves without restoring d8, d9 [clobbered-register]", kGccArm},
        {"ArmLanes", f("mov v8.d[1], x0; ld1 {v9.s}[2], [x0]; xtn2 v10.4s, v0.2d; mov v11.s[1], w0; ret"),
         "f+0x10: error: leaves without restoring d11 [clobbered-register]", kGccArm},
        {"ArmSavesFourVectors",
         f("sub sp, sp, #64; st1 {v7.2d-v10.2d}, [sp]; movi v8.4s, #1; movi v10.4s, #1;"
           "ld1 {v7.2d-v10.2d}, [sp], #64; ret"),
         "", kGccArm},
        {"ArmRestoresFourVectorsAskew",
         f("sub sp, sp, #32; st1 {v8.1d-v11.1d}, [sp]; ld4 {v9.d-v12.d}[0], [sp], #32; ret"),
         "f+0xc: error: leaves without restoring d9, d10, d11, d12 [clobbered-register]", kGccArm},
        {"ArmStillSigned", f("paciasp; ret"),
         "f+0x4: error: leaves with the return address still signed [clobbered-register]", kGccArm},
    };
}

std::vector<Case> hint_cases() {
    const auto code = [](std::string_view body) {
        return fmt::format("SYM_CODE_START(c); UNWIND_HINT_FUNC; {}; ud2; SYM_CODE_END(c)", body);
    };
    const auto conflict = [](std::string_view place, std::string_view difference) {
        return fmt::format(
            "{}: error: the hint puts the CFA {} than the code that leads here [stack-conflict]", place,
            difference);
    };
    return {
        {"Agrees", code("push %rbx; UNWIND_HINT_CFA(rsp, 16); UNWIND_HINT_SAVED(rbx, -16)")},
        {"WrongOffset", code("push %rbx; UNWIND_HINT_CFA(rsp, 24)"), conflict("c+0x1", "8 bytes higher")},
        {"HidesAPush", f("push %rbx; jmp 1f; 1: UNWIND_HINT_FUNC; ret"), conflict("f+0x3", "8 bytes lower")},
        {"WrongAddend", code("push %rsp; and $-16, %rdi; UNWIND_HINT_CFA_INDIRECT(rsp, 0, 24)"),
         conflict("c+0x5", "16 bytes higher")},
        {"RestoresAnotherDepth", code("UNWIND_HINT_SAVE; push %rax; UNWIND_HINT_RESTORE"),
         conflict("c+0x1", "8 bytes lower")},
        {"WrongSlot", code("push %rbx; UNWIND_HINT_SAVED(rbx, -24)"),
         "c+0x1: error: the code that leads here did not put rbx where the hint says [stack-conflict]"},
        {"WrongHolder", code("mov %rbp, %rax; UNWIND_HINT_IN_REGISTER(rbx, rax)"),
         "c+0x3: error: the code that leads here did not put rbx where the hint says [stack-conflict]"},
        {"NewFrameOnPurpose", code("push %rax; UNWIND_HINT_UNDEFINED; UNWIND_HINT_FUNC")},
        {"CalleeMovesTheStack", code("call g; UNWIND_HINT_CFA(rsp, 64)")},
    };
}

std::vector<Case> cfi_and_hardening_cases() {
    return {
        {"MissingCfi", f("ret"), "f+0x0: warning: no FDE covers this code [missing-cfi]", kGccX86, ""},
        {"ForgottenRow", with_cfi("push %rax; pop %rax; ret"),
         "f+0x1: error: the CFA is rsp+16, but the CFI says rsp+8 [cfi-mismatch]"},
        {"WrongSlot", with_cfi("push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -24; inc %ebx; ud2"),
         "f+0x3: error: the caller's rbx is in [cfa-16], but the CFI says [cfa-24] [cfi-mismatch]"},
        {"SlotOverwrittenUnderItsRow",
         with_cfi("push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16; inc %eax; movq $0, (%rsp); ud2"),
         "f+0xb: error: the caller's rbx is in rbx, but the CFI says [cfa-16] [cfi-mismatch]"},
        {"CallClobbersTheCfaRegister",
         with_cfi("mov %rsp, %rax; .cfi_def_cfa_register rax; inc %edi; call abort"),
         "f+0x5: error: the CFA is rsp+8, but the CFI says rax+8 [cfi-mismatch]"},
        {"LateSaveAndStaleRow", with_cfi("push %rbx; .cfi_def_cfa_offset 16; inc %eax; .cfi_offset rbx, -16; "
                                         "inc %ebx; pop %rbx; .cfi_def_cfa_offset 8; ret")},
        {"ArmSigningNotDescribed", with_cfi("paciasp; autiasp; ret"),
         "f+0x4: error: the return address is signed, but the CFI says that it is not [cfi-mismatch]",
         kGccArm},
        {"MissingEndbr", f("endbr64; ret") + f("ret", "g"),
         "g+0x0: error: may be called indirectly, but does not start with endbr64 [missing-endbr]", kGccX86,
         "--ignore 'missing-[cp]*' --landing-pads"},
        {"MissingBti", helper("ret") + ".data; .quad helper",
         "helper+0x0: error: may be called indirectly, but does not start with bti c [missing-bti]", kGccArm,
         "--ignore 'missing-[cp]*' --landing-pads"},
        {"MissingPropertyNote", f("endbr64; ret"),
         "warning: has no .note.gnu.property for IBT, which turns IBT off for all that is linked with it "
         "[missing-property-note]"},
        {"SilencedBySymbol", f("push %rax; ret") + f("push %rax; ret", "g"),
         "g+0x1: error: leaves with 8 bytes still on the stack [unbalanced-stack]", kGccX86,
         "--ignore missing-cfi --ignore 'unbalanced-stack:f*'"},
    };
}

INSTANTIATE_TEST_SUITE_P(Symbols, Rules, testing::ValuesIn(symbol_cases()), kByName);
INSTANTIATE_TEST_SUITE_P(Stack, Rules, testing::ValuesIn(stack_cases()), kByName);
INSTANTIATE_TEST_SUITE_P(Hints, Rules, testing::ValuesIn(hint_cases()), kByName);
INSTANTIATE_TEST_SUITE_P(Cfi, Rules, testing::ValuesIn(cfi_and_hardening_cases()), kByName);

}  // namespace
}  // namespace symtype::test
