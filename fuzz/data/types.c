/* One of each kind of type, in little space. With KERNEL, it has what marks a kernel or a module too. */
#ifdef __clang__
#define TAG(kind) __attribute__((btf_##kind##_tag("tag")))
#else
#define TAG(kind)
#endif
#define IN(name) __attribute__((section(name), used))

typedef unsigned long long u64;
enum colour { RED, BLUE = -1 };
enum wide { WIDE = 1ull << 40 };
union number { int whole; float real; };
struct shape {
    struct shape *next TAG(decl);
    struct hidden TAG(type) *restrict secret;
    const volatile u64 serial;
    unsigned visible : 1, layer : 5;
    enum colour colour : 2;
    union { struct { short width, height; }; union number number; };
    int (*draw)(const struct shape *, ...);
    char name[2][7];
    _Atomic _Bool busy;
#ifdef OTHER
    struct __attribute__((packed)) { char c; _Complex float z; } odd;
    short lanes __attribute__((vector_size(8), aligned(16)));
#endif
    enum wide rest[];
};

#ifdef OTHER
struct hidden { struct shape *owner; } hidden;
#define measure other_measure
#define origin other_origin
#endif
struct shape origin = {.layer = 3};
static int state;
#ifdef TLS
static __thread int last_error;
int *error(void) { return &last_error; }
#endif

static __attribute__((noinline)) int helper(int unused, union number n) { return state += n.whole; }
static inline int twice(int x) { return 2 * x + state; }
int measure(const struct shape *shape TAG(decl), union number out)
{
    static volatile short calls;
    return helper(1, out) + twice(shape->width) + calls++;
}

#ifdef KERNEL
IN(".data..percpu") long ticks = 1;
IN(".modinfo") static const char info[] = "license=GPL\0vermagic=6.12.0 SMP";
const char banner[] = "Linux version 6.12.0 (a@b)";
asm(".section .BTF_ids, \"a\"\n"
    "__BTF_ID__set8__kfuncs: .long 0, 1\n"
    "__BTF_ID__func__measure__1: .long 0, 1 << 12 | 1 << 14\n"
    ".size __BTF_ID__set8__kfuncs, . - __BTF_ID__set8__kfuncs\n"
    ".section __ksymtab_strings, \"a\"; 1: .asciz \"measure\"\n"
    ".section __ksymtab, \"a\"; __ksymtab_measure: .long measure - ., 1b - ., 0\n"
    ".section __kflagstab, \"a\"; .byte 1; .text");
#endif
