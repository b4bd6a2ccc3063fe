/* The kernel's annotations, for tests in assembly. LATER selects the formats of Linux 7.2. */

#ifdef LATER
#define ORC_SP 3
#define ORC_DI 5
#else
#define ORC_SP 5
#define ORC_DI 3
#endif
#define ORC_SP_INDIRECT 9

#define FUNC(name) .globl name; .type name, @function; name:
#define LOCAL_FUNC(name) .type name, @function; name:
#define CODE(name) .globl name; name:
#define END(name) .size name, . - name

.macro hint type, reg=0, offset=0, signal=0
.Lhint\@:
    .pushsection .discard.unwind_hints
    .long .Lhint\@ - .
    .short \offset
    .byte \reg, \type, \signal, 0, 0, 0
    .popsection
.endm
#define HINT_UNDEFINED hint 0
#define HINT_END hint 1
#define HINT_CALL(reg, offset) hint 2, reg, offset
#define HINT_REGS(reg, offset) hint 3, reg, offset, 1
#define HINT_IRET hint 4, ORC_SP, 0, 1
#define HINT_FUNC hint 5, ORC_SP, 8
#define HINT_SAVE hint 6
#define HINT_RESTORE hint 7

.macro annotate type, section
.Lmark\@:
#ifdef LATER
    .pushsection .discard.annotate_insn, "M", @progbits, 8
    .long .Lmark\@ - ., \type
#else
    .pushsection .discard.\section
    .long .Lmark\@ - .
#endif
    .popsection
.endm
#define NO_ENDBR annotate 1, noendbr
#define NO_THUNK annotate 2, retpoline_safe
#define INSTR_BEGIN annotate 3, instr_begin; nop
#define INSTR_END annotate 4, instr_end; nop
#define UNRET_BEGIN annotate 5, validate_unret; nop
#define IGNORE_ALTS annotate 6, ignore_alts
#define LOCAL_CALL annotate 7, intra_function_calls
#ifdef LATER
#define REACHABLE(instruction) annotate 8, reachable; instruction
#else
#define REACHABLE(instruction) instruction; annotate 8, reachable
#endif
#define UNCHECKED(name) .pushsection .discard.func_stack_frame_non_standard, "aw"; .long name - .; .popsection

/* The site is padded to `size` bytes. */
.macro alternative old, new, size, feature=1
.Lsite\@:
    \old
    .skip \size - (. - .Lsite\@), 0x90
    .pushsection .altinstructions, "a"
    .long .Lsite\@ - ., .Lnew\@ - .
    .short \feature, 0
    .byte \size, .Lend\@ - .Lnew\@
    .popsection
    .pushsection .altinstr_replacement, "ax"
.Lnew\@:
    \new
.Lend\@:
    .popsection
.endm
#define STAC alternative "", "stac", 3, 308
#define CLAC alternative "", "clac", 3, 308

.macro jump_label target, flags
.Lsite\@:
    jmp \target
    .pushsection __jump_table, "aw"
    .long .Lsite\@ - ., \target - .
    .quad key + \flags - .
    .popsection
.endm

.macro may_fault fixup
.Lsite\@:
    .pushsection __ex_table, "a"
    .long .Lsite\@ - ., \fixup - ., 0
    .popsection
.endm
