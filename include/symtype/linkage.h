/* SPDX-License-Identifier: MIT */
/*
 * Marks functions, other code and data in assembly, for the GNU assembler and clang on x86-64 and AArch64.
 * docs/linkage.md is the manual. To override a macro, define it before including this file.
 */
#ifndef SYMTYPE_LINKAGE_H
#define SYMTYPE_LINKAGE_H
#ifdef __ASSEMBLER__
/* clang-format off */

#if !defined(__ELF__) || !(defined(__x86_64__) || defined(__aarch64__))
#error "<symtype/linkage.h> is for ELF on x86-64 and AArch64"
#endif

/* Types, bindings and alignments, as arguments of the macros below. */
#ifndef SYM_T_FUNC
#define SYM_T_FUNC STT_FUNC
#endif
#ifndef SYM_T_OBJECT
#define SYM_T_OBJECT STT_OBJECT
#endif
#ifndef SYM_T_NONE
#define SYM_T_NONE STT_NOTYPE
#endif
#ifndef SYM_L_GLOBAL
#define SYM_L_GLOBAL(name) .globl name
#endif
#ifndef SYM_L_WEAK
#define SYM_L_WEAK(name) .weak name
#endif
#ifndef SYM_L_LOCAL
#define SYM_L_LOCAL(name)
#endif
#ifndef __ALIGN
#ifdef __x86_64__
#define __ALIGN .balign 16
#else
#define __ALIGN .balign 4
#endif
#endif
#ifndef SYM_A_ALIGN
#define SYM_A_ALIGN __ALIGN
#endif
#ifndef SYM_A_NONE
#define SYM_A_NONE
#endif

/* What an indirect call must land on, if the build asks for it. The hint is `bti c`, for any assembler. */
#ifndef SYM_LANDING_PAD
#if defined(__x86_64__) && defined(__CET__) && (__CET__ & 1)
#define SYM_LANDING_PAD endbr64
#elif defined(__aarch64__) && defined(__ARM_FEATURE_BTI_DEFAULT) && __ARM_FEATURE_BTI_DEFAULT
#define SYM_LANDING_PAD hint 34
#else
#define SYM_LANDING_PAD
#endif
#endif

/* All other macros come down to these. */
#ifndef SYM_ENTRY
#define SYM_ENTRY(name, linkage, ...) linkage(name); __VA_ARGS__; name:
#endif
#ifndef SYM_START
#define SYM_START(name, linkage, ...) SYM_ENTRY(name, linkage, __VA_ARGS__)
#endif
#ifndef SYM_END
#define SYM_END(name, sym_type) symtype_end_hints; .type name, sym_type; .size name, . - name
#endif
#ifndef SYM_ALIAS
#define SYM_ALIAS(alias, name, linkage) linkage(alias); .set alias, name
#endif

/* Functions that follow the calling convention. */
#ifndef SYM_FUNC_START
#define SYM_FUNC_START(name) SYM_START(name, SYM_L_GLOBAL, SYM_A_ALIGN) SYM_LANDING_PAD;
#endif
#ifndef SYM_FUNC_START_NOALIGN
#define SYM_FUNC_START_NOALIGN(name) SYM_START(name, SYM_L_GLOBAL, SYM_A_NONE) SYM_LANDING_PAD;
#endif
#ifndef SYM_FUNC_START_LOCAL
#define SYM_FUNC_START_LOCAL(name) SYM_START(name, SYM_L_LOCAL, SYM_A_ALIGN) SYM_LANDING_PAD;
#endif
#ifndef SYM_FUNC_START_LOCAL_NOALIGN
#define SYM_FUNC_START_LOCAL_NOALIGN(name) SYM_START(name, SYM_L_LOCAL, SYM_A_NONE) SYM_LANDING_PAD;
#endif
#ifndef SYM_FUNC_START_WEAK
#define SYM_FUNC_START_WEAK(name) SYM_START(name, SYM_L_WEAK, SYM_A_ALIGN) SYM_LANDING_PAD;
#endif
#ifndef SYM_FUNC_START_WEAK_NOALIGN
#define SYM_FUNC_START_WEAK_NOALIGN(name) SYM_START(name, SYM_L_WEAK, SYM_A_NONE) SYM_LANDING_PAD;
#endif
#ifndef SYM_FUNC_END
#define SYM_FUNC_END(name) SYM_END(name, SYM_T_FUNC)
#endif

/* Another name for a function, after its end. */
#ifndef SYM_FUNC_ALIAS
#define SYM_FUNC_ALIAS(alias, name) SYM_ALIAS(alias, name, SYM_L_GLOBAL)
#endif
#ifndef SYM_FUNC_ALIAS_LOCAL
#define SYM_FUNC_ALIAS_LOCAL(alias, name) SYM_ALIAS(alias, name, SYM_L_LOCAL)
#endif
#ifndef SYM_FUNC_ALIAS_WEAK
#define SYM_FUNC_ALIAS_WEAK(alias, name) SYM_ALIAS(alias, name, SYM_L_WEAK)
#endif

/* The older way to do that: around the function. */
#ifndef SYM_FUNC_START_ALIAS
#define SYM_FUNC_START_ALIAS(name) SYM_START(name, SYM_L_GLOBAL, SYM_A_ALIGN)
#endif
#ifndef SYM_FUNC_START_LOCAL_ALIAS
#define SYM_FUNC_START_LOCAL_ALIAS(name) SYM_START(name, SYM_L_LOCAL, SYM_A_ALIGN)
#endif
#ifndef SYM_FUNC_START_WEAK_ALIAS
#define SYM_FUNC_START_WEAK_ALIAS(name) SYM_START(name, SYM_L_WEAK, SYM_A_ALIGN)
#endif
#ifndef SYM_FUNC_END_ALIAS
#define SYM_FUNC_END_ALIAS(name) SYM_END(name, SYM_T_FUNC)
#endif

/* Code with a special stack or convention. It gets no landing pad unless it says SYM_LANDING_PAD. */
#ifndef SYM_CODE_START
#define SYM_CODE_START(name) SYM_START(name, SYM_L_GLOBAL, SYM_A_ALIGN)
#endif
#ifndef SYM_CODE_START_NOALIGN
#define SYM_CODE_START_NOALIGN(name) SYM_START(name, SYM_L_GLOBAL, SYM_A_NONE)
#endif
#ifndef SYM_CODE_START_LOCAL
#define SYM_CODE_START_LOCAL(name) SYM_START(name, SYM_L_LOCAL, SYM_A_ALIGN)
#endif
#ifndef SYM_CODE_START_LOCAL_NOALIGN
#define SYM_CODE_START_LOCAL_NOALIGN(name) SYM_START(name, SYM_L_LOCAL, SYM_A_NONE)
#endif
#ifndef SYM_CODE_START_WEAK
#define SYM_CODE_START_WEAK(name) SYM_START(name, SYM_L_WEAK, SYM_A_ALIGN)
#endif
#ifndef SYM_CODE_START_WEAK_NOALIGN
#define SYM_CODE_START_WEAK_NOALIGN(name) SYM_START(name, SYM_L_WEAK, SYM_A_NONE)
#endif
#ifndef SYM_CODE_END
#define SYM_CODE_END(name) SYM_END(name, SYM_T_NONE)
#endif

/* A label within a function or other code. */
#ifndef SYM_INNER_LABEL
#define SYM_INNER_LABEL(name, linkage) .type name, SYM_T_NONE; SYM_ENTRY(name, linkage, SYM_A_NONE)
#endif
#ifndef SYM_INNER_LABEL_ALIGN
#define SYM_INNER_LABEL_ALIGN(name, linkage) .type name, SYM_T_NONE; SYM_ENTRY(name, linkage, SYM_A_ALIGN)
#endif

/* Data, which is never aligned by these macros. */
#ifndef SYM_DATA_START
#define SYM_DATA_START(name) SYM_START(name, SYM_L_GLOBAL, SYM_A_NONE)
#endif
#ifndef SYM_DATA_START_LOCAL
#define SYM_DATA_START_LOCAL(name) SYM_START(name, SYM_L_LOCAL, SYM_A_NONE)
#endif
#ifndef SYM_DATA_START_WEAK
#define SYM_DATA_START_WEAK(name) SYM_START(name, SYM_L_WEAK, SYM_A_NONE)
#endif
#ifndef SYM_DATA_END
#define SYM_DATA_END(name) SYM_END(name, SYM_T_OBJECT)
#endif
#ifndef SYM_DATA_END_LABEL
#define SYM_DATA_END_LABEL(name, linkage, label) \
    linkage(label); .type label, SYM_T_OBJECT; label: SYM_END(name, SYM_T_OBJECT)
#endif
#ifndef SYM_DATA
#define SYM_DATA(name, ...) SYM_DATA_START(name) __VA_ARGS__; SYM_DATA_END(name)
#endif
#ifndef SYM_DATA_LOCAL
#define SYM_DATA_LOCAL(name, ...) SYM_DATA_START_LOCAL(name) __VA_ARGS__; SYM_DATA_END(name)
#endif
#ifndef SYM_DATA_WEAK
#define SYM_DATA_WEAK(name, ...) SYM_DATA_START_WEAK(name) __VA_ARGS__; SYM_DATA_END(name)
#endif

/*
 * Unwind hints describe the state before the next instruction, for `symtype check` and `symtype unwind`.
 * Registers go by their bare names: rsp, rbx, sp, x19, d8. The section is not loaded.
 */
#ifdef __x86_64__
.set .L__sym_reg_rax, 0; .set .L__sym_reg_rdx, 1; .set .L__sym_reg_rcx, 2
.set .L__sym_reg_rbx, 3; .set .L__sym_reg_rsi, 4; .set .L__sym_reg_rdi, 5
.set .L__sym_reg_rbp, 6; .set .L__sym_reg_rsp, 7; .set .L__sym_reg_r8, 8
.set .L__sym_reg_r9, 9; .set .L__sym_reg_r10, 10; .set .L__sym_reg_r11, 11
.set .L__sym_reg_r12, 12; .set .L__sym_reg_r13, 13; .set .L__sym_reg_r14, 14
.set .L__sym_reg_r15, 15; .set .L__sym_reg_ra, 16
#else
.set .L__sym_reg_x0, 0; .set .L__sym_reg_x1, 1; .set .L__sym_reg_x2, 2
.set .L__sym_reg_x3, 3; .set .L__sym_reg_x4, 4; .set .L__sym_reg_x5, 5
.set .L__sym_reg_x6, 6; .set .L__sym_reg_x7, 7; .set .L__sym_reg_x8, 8
.set .L__sym_reg_x9, 9; .set .L__sym_reg_x10, 10; .set .L__sym_reg_x11, 11
.set .L__sym_reg_x12, 12; .set .L__sym_reg_x13, 13; .set .L__sym_reg_x14, 14
.set .L__sym_reg_x15, 15; .set .L__sym_reg_x16, 16; .set .L__sym_reg_x17, 17
.set .L__sym_reg_x18, 18; .set .L__sym_reg_x19, 19; .set .L__sym_reg_x20, 20
.set .L__sym_reg_x21, 21; .set .L__sym_reg_x22, 22; .set .L__sym_reg_x23, 23
.set .L__sym_reg_x24, 24; .set .L__sym_reg_x25, 25; .set .L__sym_reg_x26, 26
.set .L__sym_reg_x27, 27; .set .L__sym_reg_x28, 28; .set .L__sym_reg_x29, 29
.set .L__sym_reg_x30, 30; .set .L__sym_reg_sp, 31; .set .L__sym_reg_fp, 29
.set .L__sym_reg_lr, 30; .set .L__sym_reg_ra, 30; .set .L__sym_reg_d8, 72
.set .L__sym_reg_d9, 73; .set .L__sym_reg_d10, 74; .set .L__sym_reg_d11, 75
.set .L__sym_reg_d12, 76; .set .L__sym_reg_d13, 77; .set .L__sym_reg_d14, 78
.set .L__sym_reg_d15, 79
#endif
.set .L__sym_none, 0
.set .L__sym_hinted, 0
.macro symtype_register name
.ifndef \name
.error "an unwind hint names a register that is not known"
.endif
.endm
.macro symtype_hint kind, reg, base, displacement, addend
symtype_register \reg
symtype_register \base
.set .L__sym_hinted, 1
.L__sym_hint_\@:
.pushsection .symtype.hints, "?", %progbits
.8byte .L__sym_hint_\@
.4byte \displacement, \addend
.2byte \kind
.byte \reg, \base
.popsection
.endm
/* A hint at the very end of a symbol must not pass for one at the start of the next. */
.macro symtype_end_hints
.if .L__sym_hinted
symtype_hint 0, .L__sym_none, .L__sym_none, 0, 0
.set .L__sym_hinted, 0
.endif
.endm
#ifndef UNWIND_HINT_FUNC
#define UNWIND_HINT_FUNC symtype_hint 1, .L__sym_none, .L__sym_none, 0, 0
#endif
#ifndef UNWIND_HINT_CFA
#define UNWIND_HINT_CFA(base, offset) symtype_hint 2, .L__sym_none, .L__sym_reg_##base, (offset), 0
#endif
#ifndef UNWIND_HINT_CFA_INDIRECT
#define UNWIND_HINT_CFA_INDIRECT(base, offset, addend) \
    symtype_hint 3, .L__sym_none, .L__sym_reg_##base, (offset), (addend)
#endif
#ifndef UNWIND_HINT_SAVED
#define UNWIND_HINT_SAVED(reg, offset) symtype_hint 4, .L__sym_reg_##reg, .L__sym_none, (offset), 0
#endif
#ifndef UNWIND_HINT_IN_REGISTER
#define UNWIND_HINT_IN_REGISTER(reg, holder) symtype_hint 5, .L__sym_reg_##reg, .L__sym_reg_##holder, 0, 0
#endif
#ifndef UNWIND_HINT_END_OF_STACK
#define UNWIND_HINT_END_OF_STACK symtype_hint 6, .L__sym_none, .L__sym_none, 0, 0
#endif
#ifndef UNWIND_HINT_UNDEFINED
#define UNWIND_HINT_UNDEFINED symtype_hint 7, .L__sym_none, .L__sym_none, 0, 0
#endif
#ifndef UNWIND_HINT_SAVE
#define UNWIND_HINT_SAVE symtype_hint 8, .L__sym_none, .L__sym_none, 0, 0
#endif
#ifndef UNWIND_HINT_RESTORE
#define UNWIND_HINT_RESTORE symtype_hint 9, .L__sym_none, .L__sym_none, 0, 0
#endif

/*
 * The notes that a compiler would write: the stack need not be executable, and the code is fit for the
 * control-flow protection that the build asks for. Define SYM_NO_NOTES to write your own.
 */
#ifndef SYM_NO_NOTES
.pushsection .note.GNU-stack, "", %progbits
.popsection

#if defined(__x86_64__) && defined(__CET__) && !defined(_CET_ENDBR) /* <cet.h> has written one */
#define SYMTYPE_PROPERTY 0xc0000002, 4, (__CET__ & 3)
#elif defined(__aarch64__) && defined(__ARM_FEATURE_BTI_DEFAULT) && __ARM_FEATURE_BTI_DEFAULT
#define SYMTYPE_PROPERTY 0xc0000000, 4, 1
#endif
#ifdef SYMTYPE_PROPERTY
.pushsection .note.gnu.property, "a", %note
.balign 8
.4byte 4, 16, 5
.asciz "GNU"
.4byte SYMTYPE_PROPERTY, 0
.popsection
#undef SYMTYPE_PROPERTY
#endif
#endif

/* clang-format on */
#endif /* __ASSEMBLER__ */
#endif /* SYMTYPE_LINKAGE_H */
