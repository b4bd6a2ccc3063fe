/* Runs each routine an instruction at a time. At each, libgcc's unwinder must get back to the caller, with the
   caller's stack pointer and callee-saved registers. Prints the number of steps and of failures. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unwind.h>

extern char routines_start[], routines_end[], return_point[];
extern void *const routines[];
void call_routine(void *routine, long argument);
uintptr_t caller_sp;
static int steps, failures, depth;

#ifdef __x86_64__
static const int saved[] = {3, 6, 12, 13, 14, 15};
__asm__(".text; .globl call_routine, return_point\n"
        "call_routine: .irp r, rbx, rbp, r12, r13, r14, r15, rax; push %\\r; .endr\n"
        "mov $1003, %ebx; mov $1006, %ebp; .irp n, 12, 13, 14, 15; mov $1000+\\n, %r\\n; .endr\n"
        "mov %rsp, caller_sp(%rip); mov %rdi, %rax; mov %rsi, %rdi; pushf; orl $0x100, (%rsp); popf; call *%rax\n"
        "return_point: pushf; andl $~0x100, (%rsp); popf\n"
        ".irp r, rax, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr; ret");
static char *stopped_at(ucontext_t *context) { return (char *)context->uc_mcontext.gregs[REG_RIP]; }
static void arm(void) {}
#else
static const int saved[] = {19, 20, 21, 29, 72};
__asm__(".text; .globl call_routine, return_point\n"
        "call_routine: stp x29, x30, [sp, -48]!; stp x19, x20, [sp, 16]; str x21, [sp, 32]; str d8, [sp, 40]\n"
        ".irp n, 19, 20, 21, 29; mov x\\n, 1000+\\n; .endr; mov x2, 1072; fmov d8, x2\n"
        "mov x2, sp; adrp x3, caller_sp; str x2, [x3, :lo12:caller_sp]; mov x16, x0; mov x0, x1; blr x16\n"
        "return_point: ldr d8, [sp, 40]; ldr x21, [sp, 32]; ldp x19, x20, [sp, 16]; ldp x29, x30, [sp], 48; ret");
/* There is no trap flag, so every instruction but the one that is to run next is a breakpoint. */
static uint32_t original[1024];
static void put(char *at, uint32_t word) { memcpy(at, &word, 4); __builtin___clear_cache(at, at + 4); }
static char *stopped_at(ucontext_t *context) {
    static char *last;
    if (last) put(last, 0xd4200000);
    last = (char *)context->uc_mcontext.pc;
    put(last, original[(last - routines_start) / 4]);
    return last;
}
static void arm(void) {
    char *page = (char *)((uintptr_t)routines_start & -4096);
    mprotect(page, routines_end - page, PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(original, routines_start, routines_end - routines_start);
    for (char *at = routines_start; at < routines_end; at += 4) put(at, 0xd4200000);
}
#endif

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *arrived) {
    if (_Unwind_GetIP(context) != (uintptr_t)return_point) return ++depth < 16 ? _URC_NO_REASON : _URC_END_OF_STACK;
    int right = _Unwind_GetCFA(context) == caller_sp;
    for (unsigned i = 0; i < sizeof saved / sizeof *saved; i++) right &= _Unwind_GetGR(context, saved[i]) == 1000u + saved[i];
    *(int *)arrived = right;
    return _URC_END_OF_STACK;
}

static void on_trap(int signal, siginfo_t *info, void *context) {
    char *at = stopped_at(context);
    if (at < routines_start || at >= routines_end) return;
    int arrived = depth = 0;
    _Unwind_Backtrace(visit, &arrived);
    steps++;
    failures += !arrived;
    if (!arrived) fprintf(stderr, "lost at %#tx\n", at - routines_start);
}

int main(void) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, 0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
    arm();
    for (void *const *routine = routines; *routine; routine++) {
        for (long argument = 0; argument < 3; argument++) call_routine(*routine, argument);
    }
    printf("%d %d\n", steps, failures);
}
