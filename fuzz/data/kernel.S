/* Kernel code with each annotation that objtool reads. */
#include "../../tests/objtool/data/kernel.h"

1:  .skip 16, 0x90
FUNC(sites)
    endbr64; call __fentry__; call leaf; call __SCT__x; call __x86_indirect_thunk_rax; jz __SCT__x
    jump_label 2f, 2
    STAC; may_fault 2f; mov (%rdi), %eax; CLAC
2:  alternative "call leaf", "pushf; pop %rax", 6
    alternative "", "jmp 3f", 5
3:  NO_THUNK; call *pv_ops+8(%rip)
    jmp __x86_return_thunk
END(sites)
    .pushsection __patchable_function_entries, "aw"; .quad 1b; .popsection

LOCAL_FUNC(__cfi_leaf) mov $1, %eax; .skip 11, 0x90; END(__cfi_leaf)
LOCAL_FUNC(leaf) NO_ENDBR; LOCAL_CALL; call 1f; int3; 1: add $8, %rsp; ret; int3; END(leaf)
FUNC(realigned)
    lea 8(%rsp), %r10; and $-32, %rsp; push -8(%r10); push %rbp; mov %rsp, %rbp; push %r10
    call leaf; pop %r10; leave; lea -8(%r10), %rsp; ret
END(realigned)
FUNC(switches)
    push %rax; jmp *9f(,%rdi,8)
4:  HINT_SAVE; pop %rax; ret
5:  HINT_RESTORE; IGNORE_ALTS; REACHABLE(ud2); call panic
END(switches)
FUNC(other_stack) mov %rsp, (%rdi); mov %rdi, %rsp; call leaf; pop %rsp; ret; END(other_stack)
FUNC(unchecked) push %rax; ret; END(unchecked); UNCHECKED(unchecked)

    .section .text.unlikely, "ax"
LOCAL_FUNC(switches.cold) 6: jmp 4b; END(switches.cold)
    .section .entry.text, "ax"
CODE(entry)
    HINT_IRET; UNRET_BEGIN; push %rax; HINT_REGS(ORC_DI, 0); call entry_untrain_ret; call quiet
    HINT_UNDEFINED; swapgs; HINT_END; iretq
END(entry)
    .section .noinstr.text, "ax"
FUNC(quiet) call __sanitizer_cov_trace_pc; INSTR_BEGIN; call leaf; INSTR_END; call *pv_ops(%rip); ret; END(quiet)
    .section .init.text, "ax"
FUNC(setup) movq $quiet, pv_ops+8(%rip); ret; END(setup)
    .section .rodata
9:  .quad 4b, 5b, 6b
    .data
    .globl pv_ops; .type pv_ops, @object
pv_ops: .quad leaf, quiet, __SCK__x; END(pv_ops)
