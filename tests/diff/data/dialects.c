/* What compilers and formats spell differently, or cannot all express. */
#include <stdarg.h>
#include <stddef.h>

typedef int row[3];
typedef float quad __attribute__((vector_size(16)));
typedef struct { int counter; } counter_t;
typedef const counter_t frozen_t;
enum wide { NEGATIVE = -1, SMALL = 1, WIDE = 1L << 40 };
enum high { HIGH = 0x80000000u, LOW = 1 };
enum __attribute__((packed)) tiny { TINY = 200 };
struct never_defined;

struct everything {
    long unsigned int a;
    short signed b;
    long long c;
    unsigned __int128 d;
    __int128_t e;
    _Bool f;
    signed char g;
    _Atomic int atomic;
    _Complex double complex_double;
    _Complex float complex_float;
    __float128 quadruple;
    quad vector;
    const row fixed_row;
    const volatile int grid[2][3];
    row *rows;
    frozen_t frozen;
    enum wide wide;
    enum high high;
    enum tiny tiny;
    unsigned bits : 3, : 2, whole : 32;
    enum tiny enum_bits : 8;
    union { int left; struct { char up, down; }; };
    void (*stop)(void) __attribute__((noreturn));
    int (*unspecified)();
    int (*print)(const char *restrict, ...);
    struct never_defined *opaque;
    va_list arguments;
    max_align_t aligned;
    size_t size;
    char tail[];
} everything;

__thread int per_thread;
const char *const names[2] = {"a", "b"};
int takes_list(const char *format, va_list list) { return 0; }
int takes_array(const int values[4], row fixed, const int copy) { return 0; }
int alias(const char *format, va_list list) __attribute__((alias("takes_list")));
