// A fault of each family, and where it is reported. The real objtool must name the same place.

#include "objtool/kernel_object.h"

namespace symtype::test {
namespace {

using testing::HasSubstr;

struct Fault {
    const char* options;
    const char* source;
    const char* place;
    const char* rule;                ///< Null for one that is refused.
    const char* peer_place = place;  ///< objtool names some by their symbol alone.
};

class Faults : public KernelObject {
public:
    void expect(std::initializer_list<Fault> faults) const {
        for (const Fault& fault : faults) {
            SCOPED_TRACE(fault.source);
            assemble(fault.source);
            const Outcome ours = run_ours(fault.options);
            if (fault.rule == nullptr) {
                EXPECT_TRUE(failed_with(ours, 255, {"ours.o: ", fault.place}));
                EXPECT_EQ(read("ours.o"), read("a.o"));
            } else {
                EXPECT_TRUE(failed_with(ours, 0,
                                        {fmt::format("ours.o: warning: objtool: {}: ", fault.place),
                                         fmt::format("[{}]", fault.rule)}));
            }
            if (const auto theirs = run_peer(fault.options)) {
                EXPECT_THAT(theirs->err, HasSubstr(fault.peer_place));
            }
        }
    }
};
INSTANTIATE_TEST_SUITE_P(All, Faults, testing::ValuesIn(kReleases), kByName);

TEST_P(Faults, Structure) {
    expect({
        {"--orc", "FUNC(f) ret", "f+0x0", "missing-size", "f()"},
        {"--orc", "FUNC(f) ret; END(f); FUNC(g)", "g does not start", nullptr, "g()"},
        {"--orc", ".byte 0xb8; FUNC(g) .long 0; ret; END(g)", "g does not start", nullptr, "g()"},
        {"--orc", "FUNC(f) ret; .byte 0x48; END(f)", ".text+0x1", nullptr, ".text:0x1"},
        {"--orc", "FUNC(f) nop; jmp 1f + 1; 1: movl $0, %eax; ret; END(f)", "f+0x1", nullptr},
        {"--orc", "FUNC(f) nop; call 1f; 1: ret; END(f)", "f+0x1", nullptr},
        {"--orc", "FUNC(f) nop; call label; ret; END(f); label: ret", "f+0x1", nullptr},
        {"--orc", "FUNC(f) nop; END(f); FUNC(g) ret; END(g)", "f+0x0", "fall-through", "f()"},
        {"--orc", "FUNC(f) nop; inc %eax; END(f)", "f+0x1", "fall-through", ".text"},
        {"--orc", "LOCAL_FUNC(f.cold) ret; END(f.cold)", "f.cold", nullptr},
    });
}

TEST_P(Faults, Reachability) {
    expect({
        {"--orc", "FUNC(f) ret; inc %eax; ret; END(f)", "f+0x1", "unreachable"},
        {"--orc", "FUNC(f) call panic; inc %eax; ret; END(f)", "f+0x5", "unreachable"},
        {"--orc", "LOCAL_FUNC(g) jmp g; END(g); FUNC(f) call g; inc %eax; ret; END(f)", "f+0x5",
         "unreachable"},
        {"--orc", "CODE(f) inc %eax; ret; END(f)", "f+0x0", "unreachable"},
    });
}

TEST_P(Faults, Stack) {
    expect({
        {"--orc", "FUNC(f) jz 1f; push %rax; 1: ret; END(f)", "f+0x3", "stack-conflict"},
        {"--orc", "FUNC(f) jz 1f; push %rbx; jmp 2f; 1: push %rax; 2: ud2; END(f)", "f+0x6",
         "stack-conflict"},
        {"--orc", "FUNC(f) jz 1f; HINT_REGS(ORC_SP, 8); nop; 1: ud2; END(f)", "f+0x3", "stack-conflict"},
        {"--orc", "FUNC(f) push %rax; ret; END(f)", "f+0x1", "unbalanced-stack"},
        {"--orc", "FUNC(f) push %rbx; pop %rax; ret; END(f)", "f+0x2", "unbalanced-stack"},
        {"--orc", "FUNC(f) push %rax; jmp g; END(f)", "f+0x1", "unbalanced-stack"},
        {"--orc", "FUNC(f) push %rax; jmp *%rax; END(f)", "f+0x1", "unbalanced-stack"},
        {"--uaccess", "FUNC(f) mov %rdi, %rsp; push %rax; ud2; END(f)", "f+0x3", "unknown-frame"},
        {"--uaccess", "FUNC(f) push %rbp; mov %rsp, %rbp; mov %rdi, %rbp; pop %rbp; ret; END(f)", "f+0x7",
         "unknown-frame"},
        {"--orc", "FUNC(f) nop; sub %rax, %rsp; ud2; END(f)", "f+0x1", "unknown-frame"},
        {"--orc", "FUNC(f) nop; and $-16, %rsp; ud2; END(f)", "f+0x1", "unknown-frame"},
        {"--orc", R"(FUNC(f) nop; alternative "", "push %rax; pop %rax", 2; ret; END(f))", "f+0x1",
         "stack-conflict"},
        {"--orc", "FUNC(f) nop; HINT_RESTORE; ret; END(f)", "f+0x1", "unwind-hint"},
        {"--orc", "FUNC(f) jmp 1f; HINT_SAVE; nop; 1: nop; HINT_RESTORE; ret; END(f)", "f+0x4",
         "unwind-hint"},
        {"--orc", "FUNC(f) nop; sysretq; END(f)", "f+0x1", "mode-switch"},
        {"--orc", "FUNC(f) nop; syscall; ret; END(f)", "f+0x1", "mode-switch"},
        {"--orc", "FUNC(f) mov %rdi, %rsp; ud2; END(f)", "f+0x3", nullptr},
    });
}

TEST_P(Faults, FramePointer) {
    expect({
        {"--stackval", "FUNC(f) nop; call g; ret; END(f)", "f+0x1", "frame-pointer"},
        {"--stackval", "FUNC(f) push %rbx; push %rbp; mov %rsp, %rbp; call g; ud2; END(f)", "f+0x5",
         "frame-pointer"},
        {"--stackval", "FUNC(f) push %rbp; pop %rbp; ret; END(f)", "f+0x2", "frame-pointer"},
    });
}

TEST_P(Faults, Flags) {
    expect({
        {"--uaccess", "FUNC(f) STAC; call g; CLAC; ret; END(f)", "f+0x3", "user-access"},
        {"--uaccess", "FUNC(f) STAC; ret; END(f)", "f+0x3", "user-access"},
        {"--uaccess", "FUNC(f) stac; stac; ud2; END(f)", "f+0x3", "user-access"},
        {"--uaccess", "FUNC(f) nop; clac; ret; END(f)", "f+0x1", "user-access"},
        {"--uaccess", "FUNC(f) STAC; may_fault 1f; mov (%rdi), %eax; CLAC; ret; 1: ret; END(f)", "f+0x9",
         "user-access"},
        {"--uaccess", "FUNC(kasan_report) nop; clac; ret; END(kasan_report)", "kasan_report+0x1",
         "user-access"},
        {"--uaccess", R"(FUNC(f) .rept 32; alternative "pushf", "pushf", 1; .endr; ud2; END(f))",
         ".altinstr_replacement+0x1f", "user-access"},
        {"--uaccess", "FUNC(f) std; call g; cld; ret; END(f)", "f+0x1", "direction-flag"},
        {"--uaccess", "FUNC(f) std; ret; END(f)", "f+0x1", "direction-flag"},
        {"--uaccess", "FUNC(f) std; std; ud2; END(f)", "f+0x1", "direction-flag"},
        {"--uaccess", "FUNC(f) nop; cld; ret; END(f)", "f+0x1", "direction-flag"},
    });
}

TEST_P(Faults, NoinstrAndUntraining) {
    expect({
        {"--noinstr --link", R"(.section .noinstr.text, "ax"; FUNC(f) nop; call g; ret; END(f))", "f+0x1",
         "noinstr"},
        {"--noinstr --link",
         R"(.section .noinstr.text, "ax"; FUNC(f) INSTR_BEGIN; call g; ret; INSTR_END; END(f))", "f+0x6",
         "noinstr"},
        {"--noinstr --link", R"(FUNC(g) ret; END(g); .data; CODE(pv_ops) .quad 0, g; END(pv_ops)
          .section .noinstr.text, "ax"; FUNC(f) nop; call *pv_ops+8(%rip); ret; END(f))",
         "f+0x1", "noinstr"},
        {"--orc --rethunk --unret --link",
         "CODE(f) HINT_END; UNRET_BEGIN; call g; ud2; END(f); FUNC(g) nop; ret; END(g)", "g+0x1",
         "late-untraining"},
        {"--orc --rethunk --unret --link", "CODE(f) HINT_END; UNRET_BEGIN; jmp *%rax; END(f)", "f+0x1",
         "late-untraining"},
    });
}

TEST_P(Faults, Mitigations) {
    expect({
        {"--retpoline", "FUNC(f) nop; call *%rax; ret; END(f)", "f+0x1", "bare-branch"},
        {"--retpoline", "FUNC(f) nop; jmp *%rax; END(f)", "f+0x1", "bare-branch"},
        {"--retpoline --rethunk", "FUNC(f) nop; ret; END(f)", "f+0x1", "bare-branch"},
        {"--sls", "FUNC(f) nop; ret; END(f)", "f+0x1", "missing-int3"},
        {"--sls", "FUNC(f) nop; jmp *%rax; nop; END(f)", "f+0x1", "missing-int3"},
        {"--ibt --link", "FUNC(f) nop; mov $g, %eax; ret; END(f); FUNC(g) ret; END(g)", "f+0x1",
         "missing-endbr"},
        {"--ibt --link", "FUNC(g) ret; END(g); .data; .quad 0, g", ".data+0x8", "missing-endbr"},
        {"--ibt --link", "CODE(f) HINT_IRET; ud2; END(f)", "f+0x0", "missing-endbr"},
        {"--ibt --link", "FUNC(f) nop; notrack jmp *%rax; END(f)", "f+0x1", "forbidden-instruction",
         ".text:0x1"},
        {"--orc", "FUNC(f) nop; enqcmd (%rdi), %rax; ret; END(f)", "f+0x1", "forbidden-instruction",
         ".text:1"},
        {"--ibt --link --module", "FUNC(init_module) endbr64; ret; END(init_module)", "init_module+0x0",
         GetParam().is_later ? nullptr : "missing-endbr", "init_module"},
    });
    if (!GetParam().is_later) return;
    expect({
        {"--ibt --link", "FUNC(f) nop; lea g(%rip), %rax; ret; END(f); LOCAL_FUNC(g) ret; END(g)", "f+0x1",
         "missing-endbr"},
        {"--retpoline --cfi --prefix=16", "FUNC(f) nop; call __x86_indirect_thunk_rax; ret; END(f)", "f+0x1",
         "missing-kcfi"},
        {"--noabs", "FUNC(f) ret; END(f); .data; .quad 0, f", ".data+0x8", "absolute-reference", "0x8"},
        {"--orc", "FUNC(f) nop; annotate 99, none; ret; END(f)", "f+0x1", nullptr, "99"},
    });
}

TEST_P(Faults, Metadata) {
    expect({
        {"--orc", "FUNC(f) ret; END(f); .section .discard.unwind_hints; .long f - .", ".discard.unwind_hints",
         nullptr, "unwind_hint"},
        {"--orc", "FUNC(f) ret; END(f); .section __ex_table; .long 0, 0, 0", "__ex_table+0x0", nullptr},
        {"--orc", "FUNC(f) nop; NO_THUNK; inc %eax; ret; END(f)", "f+0x1", nullptr},
        {"--orc", "FUNC(f) nop; NO_THUNK; call g; ret; END(f)", "f+0x1", nullptr},
        {"--orc", "FUNC(f) nop; LOCAL_CALL; ret; END(f)", "f+0x1", nullptr},
        {"--orc", R"(FUNC(f) nop; alternative "", "", 0; ret; END(f))", "f+0x1", "kernel-table"},
        {"--orc", R"(FUNC(f) alternative "", "nop", 2; ret; END(f)
          .section .altinstructions; .long f + 1 - ., 0; .short 1, 0; .byte 1, 0)",
         "f+0x1", nullptr},
        {"--orc",
         "FUNC(f) nop; 1: inc %eax; ret; END(f); .section __jump_table; .long 1b - ., f - .; .quad key - .",
         "f+0x1", nullptr},
        {"--static-call", "FUNC(f) call __SCT__x; ret; END(f)", "__SCK__x", nullptr},
        {"--rethunk", "FUNC(f) jmp __x86_return_thunk; END(f); .section .return_sites; .long 0",
         ".return_sites+0x0", "kernel-table", ".return_sites"},
        {"--orc", "FUNC(f) ret; END(f); .section .orc_unwind; .long 0", "ORC", nullptr, ".orc_unwind"},
        {"--mcount", "FUNC(f) nop; jmp __fentry__; END(f)", "f+0x1", "kernel-table"},
    });
}

}  // namespace
}  // namespace symtype::test
