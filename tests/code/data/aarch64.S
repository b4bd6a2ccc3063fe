/* Routines with every kind of frame, for stepper.c. None has CFI. The argument is 0, 1 or 2. */
#include <symtype/linkage.h>

SYM_FUNC_START(pairs)
SYM_INNER_LABEL(routines_start, SYM_L_GLOBAL)
	stp x29, x30, [sp, -48]!
	stp x19, x20, [sp, 16]
	str d8, [sp, 32]
	mov x19, 1
	mov x20, 2
	mov x29, 3
	fmov d8, 1.0
	cbz x0, 1f
	bl leaf
1:	ldr d8, [sp, 32]
	ldp x19, x20, [sp, 16]
	ldp x29, x30, [sp], 48
	b leaf
SYM_FUNC_END(pairs)

SYM_FUNC_START(leaf)
	mov x9, x21
	mov x21, 0
	mov x21, x9
	ret
SYM_FUNC_END(leaf)

SYM_FUNC_START(alloca)
	hint 25
	stp x29, x30, [sp, -16]!
	mov x29, sp
	sub sp, sp, x0, lsl 4
	bl pairs
	mov sp, x29
	ldp x29, x30, [sp], 16
	hint 29
	ret
SYM_FUNC_END(alloca)

SYM_FUNC_START(realigns_through_slot)
	stp x19, x30, [sp, -16]!
	mov x19, sp
	sub x9, sp, 100
	and sp, x9, -64
	str x19, [sp, 8]
	mov x19, 0
	mov x9, 0
	bl pairs
	ldr x9, [sp, 8]
	mov sp, x9
	ldp x19, x30, [sp], 16
	ret
SYM_FUNC_END(realigns_through_slot)

SYM_FUNC_START(big_frame)
	mov x12, 0x2340
	movk x12, 1, lsl 16
	sub sp, sp, x12
	str x20, [sp]
	mov x20, 0
	ldr x20, [sp]
	add sp, sp, x12
	ret
SYM_FUNC_END(big_frame)

SYM_FUNC_START(switches)
	str x19, [sp, -16]!
	adrp x19, 9f
	add x19, x19, :lo12:9f
	cmp w0, 2
	b.hi 3f
	ldrb w1, [x19, w0, uxtw]
	adr x2, 1f
	add x1, x2, w1, sxtb 2
	br x1
1:	sub sp, sp, 16
	add sp, sp, 16
2:	mov x19, 0
3:	ldr x19, [sp], 16
	ret
	.pushsection .rodata
9:	.byte 0, (2b - 1b) / 4, (3b - 1b) / 4
	.popsection
SYM_FUNC_END(switches)

SYM_FUNC_START(link_in_register)
	mov x15, x30
	bl helper
	ret x15
SYM_FUNC_END(link_in_register)

SYM_FUNC_START_LOCAL(helper)
	add x0, x0, 1
	ret
SYM_FUNC_END(helper)

SYM_CODE_START(hinted)
	UNWIND_HINT_FUNC
	str x19, [sp, -16]!
	mov x19, sp
	rev x19, x19
	rev x19, x19
	mov sp, x19
	UNWIND_HINT_CFA(sp, 16)
	UNWIND_HINT_SAVED(x19, -16)
	ldr x19, [sp], 16
	ret
SYM_CODE_END(hinted)

SYM_DATA(routines_end, .long 0)

.data
.balign 8
SYM_DATA_START(routines)
	.quad pairs
	.quad leaf
	.quad alloca
	.quad realigns_through_slot
	.quad big_frame
	.quad switches
	.quad link_in_register
	.quad hinted
	.quad 0
SYM_DATA_END(routines)
