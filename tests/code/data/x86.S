/* Routines with every kind of frame, for stepper.c. None has CFI. The argument is 0, 1 or 2. */
#include <symtype/linkage.h>

SYM_FUNC_START(pushes)
SYM_INNER_LABEL(routines_start, SYM_L_GLOBAL)
	push %rbx
	push %r12
	sub $40, %rsp
	xor %ebx, %ebx
	inc %r12
	test %edi, %edi
	jz 1f
	add $40, %rsp
	pop %r12
	pop %rbx
	ret
1:	lea 40(%rsp), %rsp
	pop %r12
	pop %rbx
	jmp red_zone
SYM_FUNC_END(pushes)

SYM_FUNC_START(red_zone)
	mov %r13, -8(%rsp)
	mov %r14, %rax
	xor %r13d, %r13d
	xor %r14d, %r14d
	mov %rax, %r14
	mov -8(%rsp), %r13
	ret
SYM_FUNC_END(red_zone)

SYM_FUNC_START(alloca)
	push %rbp
	mov %rsp, %rbp
	push %rbx
	mov %edi, %ebx
	shl $4, %rdi
	jz 1f
	sub %rdi, %rsp
1:	call red_zone
	mov -8(%rbp), %rbx
	leave
	ret
SYM_FUNC_END(alloca)

SYM_FUNC_START(realigns_through_slot)
	mov %rsp, %rax
	push %rbx
	sub $100, %rsp
	and $-64, %rsp
	mov %rax, 8(%rsp)
	xor %eax, %eax
	xor %ebx, %ebx
	call pushes
	mov 8(%rsp), %rsi
	mov -8(%rsi), %rbx
	mov %rsi, %rsp
	ret
SYM_FUNC_END(realigns_through_slot)

SYM_FUNC_START(realigns_like_gcc)
	lea 8(%rsp), %r10
	and $-32, %rsp
	push -8(%r10)
	push %rbp
	mov %rsp, %rbp
	push %r10
	push %r15
	xor %r10d, %r10d
	mov %rdi, %r15
	sub $64, %rsp
	call red_zone
	lea -16(%rbp), %rsp
	pop %r15
	pop %r10
	pop %rbp
	lea -8(%r10), %rsp
	ret
SYM_FUNC_END(realigns_like_gcc)

SYM_FUNC_START(probes)
	lea -0x3000(%rsp), %r11
1:	sub $0x1000, %rsp
	orq $0, (%rsp)
	cmp %r11, %rsp
	jne 1b
	xor %r11d, %r11d
	add $0x3000, %rsp
	ret
SYM_FUNC_END(probes)

SYM_FUNC_START(switches)
	push %rbx
	lea 9f(%rip), %rbx
	movslq (%rbx,%rdi,4), %rax
	add %rbx, %rax
	jmp *%rax
9:	.long 1f - 9b, 2f - 9b, 3f - 9b
1:	push %rax
	pop %rax
2:	inc %ebx
3:	pop %rbx
	ret
SYM_FUNC_END(switches)

SYM_FUNC_START(has_subroutine)
	push %r12
	mov %rsp, %r11
	and $-32, %rsp
	call 1f
	call helper
	mov %r11, %rsp
	pop %r12
	ret
1:	push %rax
	inc %r12
	pop %rax
	ret
SYM_FUNC_END(has_subroutine)

SYM_FUNC_START_LOCAL(helper)
	xor %r12d, %r12d
	ret
SYM_FUNC_END(helper)

SYM_FUNC_START(pops_return_address)
	pop %rsi
	inc %eax
	push %rsi
	ret
SYM_FUNC_END(pops_return_address)

SYM_CODE_START(hinted)
	UNWIND_HINT_FUNC
	push %rbx
	mov %rsp, %rbx
	bswap %rbx
	bswap %rbx
	mov %rbx, %rsp
	UNWIND_HINT_CFA(rsp, 16)
	UNWIND_HINT_SAVED(rbx, -16)
	UNWIND_HINT_SAVE
	lea 1f(%rip), %rax
	push %rax
	ret
1:	UNWIND_HINT_RESTORE
	pop %rbx
	ret
SYM_CODE_END(hinted)

SYM_DATA(routines_end, .long 0)

.data
.balign 8
SYM_DATA_START(routines)
	.quad pushes
	.quad red_zone
	.quad alloca
	.quad realigns_through_slot
	.quad realigns_like_gcc
	.quad probes
	.quad switches
	.quad has_subroutine
	.quad pops_return_address
	.quad hinted
	.quad 0
SYM_DATA_END(routines)
