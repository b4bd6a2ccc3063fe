// Runs inside a guest, and checks that the kernel's BTF is fit for use by its BPF verifier.
//
// The programs are of type "syscall", the only one that a kernel without networking and probes
// can load. They are assembled here because libbpf's object loader needs one of the other types.
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define BTF_PATH "/sys/kernel/btf/vmlinux"

static struct btf* btf;
static char verifier_log[1 << 16];

static void require(bool condition, const char* what) {
    if (condition) return;
    fprintf(stderr, "%sFAILED: %s\n", verifier_log, what);
    exit(1);
}

static int id_of(const char* name, int kind) {
    const int id = btf__find_by_name_kind(btf, name, kind);
    if (id < 0) fprintf(stderr, "no %s in " BTF_PATH "\n", name);
    require(id > 0, "look-up by name");
    return id;
}

// The member's offset in bytes, or -1. Looks into anonymous members too.
static int find_member(const struct btf_type* type, const char* name) {
    for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
        const struct btf_member* member = &btf_members(type)[i];
        const int offset = btf_member_bit_offset(type, i) / 8;
        if (strcmp(btf__name_by_offset(btf, member->name_off), name) == 0) return offset;
        const int inner = member->name_off ? -1 : find_member(btf__type_by_id(btf, member->type), name);
        if (inner >= 0) return offset + inner;
    }
    return -1;
}

static int offset_in(const struct btf_type* type, const char* name) {
    const int offset = find_member(type, name);
    require(offset >= 0 && offset <= INT16_MAX, name);
    return offset;
}

static struct bpf_insn call(const char* kfunc) {
    return (struct bpf_insn){BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_KFUNC_CALL, 0, id_of(kfunc, BTF_KIND_FUNC)};
}

// r2 = *(r2 + offset)
static struct bpf_insn fetch(int width, int offset) {
    return (struct bpf_insn){BPF_LDX | BPF_MEM | width, BPF_REG_2, BPF_REG_2, offset, 0};
}

// A program takes an object from one kfunc, hands a part of it to a second, reads a word, and
// releases the object. The good programs and their faulty twins differ in one field of this.
struct Program {
    const char* acquire;
    const char* release;
    const char* use;     // NULL: no call
    int use_offset;      // of the part that `use` gets
    int pointer_offset;  // if not 0, the word is in the struct that this member points to
    int word_offset;
};

static int load(struct Program program) {
    const struct bpf_insn nothing = {BPF_JMP | BPF_JA, 0, 0, 0, 0};
    const struct bpf_insn code[] = {
        // opcode, destination, source, offset, immediate
        {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_1, 0, 0, 1},
        call(program.acquire),
        {BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_0, 0, 10, 0},
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_6, BPF_REG_0, 0, 0},
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_6, 0, 0},
        {BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_1, 0, 0, program.use_offset},
        program.use ? call(program.use) : nothing,
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_2, BPF_REG_6, 0, 0},
        program.pointer_offset ? fetch(BPF_DW, program.pointer_offset) : nothing,
        {BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_2, 0, 1, 0},
        fetch(BPF_W, program.word_offset),
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_6, 0, 0},
        call(program.release),
        {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 0},
        {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
    };
    LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_SLEEPABLE, .log_level = 1,
                .log_buf = verifier_log, .log_size = sizeof verifier_log);
    verifier_log[0] = '\0';
    return bpf_prog_load(BPF_PROG_TYPE_SYSCALL, "probe", "GPL", code, sizeof code / sizeof *code, &options);
}

static void check_accepted(struct Program program, const char* what) {
    require(load(program) >= 0, what);
    printf("ok: accepted: %s\n", what);
}

// The reason counts too: a program can be refused for many that say nothing about BTF.
static void check_refused(struct Program program, const char* reason) {
    require(load(program) < 0, "the verifier accepted a faulty program");
    require(strstr(verifier_log, reason), reason);
    printf("ok: refused: %s\n", reason);
}

static void check_cpumask(void) {
    const struct btf_type* mask = btf__type_by_id(btf, id_of("bpf_cpumask", BTF_KIND_STRUCT));
    const struct Program good = {.acquire = "bpf_cpumask_create",
                                 .release = "bpf_cpumask_release",
                                 .use = "bpf_cpumask_first",
                                 .use_offset = offset_in(mask, "cpumask"),
                                 .word_offset = offset_in(mask, "usage")};
    check_accepted(good, "pass &mask->cpumask to a kfunc, and read mask->usage");
    struct Program past_end = good, wrong_type = good;
    past_end.word_offset = mask->size;
    check_refused(past_end, "access beyond struct bpf_cpumask");
    wrong_type.use_offset = offset_in(mask, "usage");
    check_refused(wrong_type, "expected pointer to STRUCT cpumask");
}

static void check_task(void) {
    const struct btf_type* task = btf__type_by_id(btf, id_of("task_struct", BTF_KIND_STRUCT));
    const struct Program good = {.acquire = "bpf_task_from_pid",
                                 .release = "bpf_task_release",
                                 .pointer_offset = offset_in(task, "real_parent"),
                                 .word_offset = offset_in(task, "tgid")};
    check_accepted(good, "get a task from a kfunc, and read task->real_parent->tgid");
    struct Program past_end = good, wrong_type = good;
    past_end.word_offset = task->size;
    check_refused(past_end, "access beyond struct task_struct");
    wrong_type.release = "bpf_cpumask_release";
    check_refused(wrong_type, "expected pointer to STRUCT bpf_cpumask");
}

static void check_layout(void) {
    enum { kHeaderLength = 1, kLayoutOffset = 6, kLayoutLength = 7, kHeaderWords = 8, kKinds = 20 };
    uint32_t header[kHeaderWords];
    uint8_t layout[kKinds][4];  // fixed bytes, bytes per element, flags
    FILE* file = fopen(BTF_PATH, "rb");
    require(file && fread(header, sizeof header, 1, file) == 1, "cannot read " BTF_PATH);
    require(header[kHeaderLength] >= sizeof header && header[kLayoutLength] >= sizeof layout,
            "no layout section that covers all kinds");
    require(fseek(file, header[kHeaderLength] + header[kLayoutOffset], SEEK_SET) == 0 &&
                fread(layout, sizeof layout, 1, file) == 1,
            "the layout section is cut short");
    require(layout[BTF_KIND_ARRAY][0] == sizeof(struct btf_array) &&
                layout[BTF_KIND_STRUCT][1] == sizeof(struct btf_member) &&
                layout[BTF_KIND_ENUM64][1] == sizeof(struct btf_enum64),
            "the layout section has wrong sizes");
    fclose(file);
    printf("ok: the kernel serves a layout section of %u bytes\n", header[kLayoutLength]);
}

int main(int argc, char** argv) {
    // This loads programs into the running kernel, so a stray start on a real machine must not.
    require(getenv("IN_GUEST"), "run this through tools/check-guest-btf");
    if (argc > 1 && strcmp(argv[1], "--layout") == 0) check_layout();
    btf = btf__parse_raw(BTF_PATH);
    require(btf, "libbpf cannot parse " BTF_PATH);
    check_cpumask();
    // A small 6.12 registers no task kfuncs, whoever wrote its BTF: their list names a function that
    // exists only with CONFIG_BPF_EVENTS.
    struct utsname system;
    require(uname(&system) == 0, "uname");
    if (atoi(system.release) >= 7) check_task();
    return 0;
}
