"""What typed import costs a program: binding three of glibc's own symbols, and then a call."""
import statistics

from devlib.programs import ROOT, output_of
from measure import Setup

SOURCE = r"""
#include <stdio.h>
#include <symtype/import.h>
#include <time.h>
extern char *_itoa_word(unsigned long, char *, unsigned, int); SYMTYPE_IMPORT(_itoa_word);
extern size_t global_max_fast; SYMTYPE_IMPORT(global_max_fast);
extern __thread struct tcache_perthread_struct *tcache; SYMTYPE_IMPORT(tcache);
enum { CALLS = 20000000 };
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}
int main(void) {
    char text[32];
    double start = now();
    if (symtype_import("libc.so.6", SYMTYPE_SLOT(_itoa_word), 0) || symtype_import("libc.so.6", SYMTYPE_SLOT(tcache), 0) ||
        symtype_import("libc.so.6", SYMTYPE_SLOT(global_max_fast), 0))
        return 1;
    printf("%f\n", (now() - start) / 1e6);
    start = now();
    for (int n = 0; n < CALLS; ++n) SYMTYPE_IMPORTED(_itoa_word)(n & 7, text + 31, 16, 0);
    printf("%f\n", (now() - start) / CALLS);
    __typeof__(_itoa_word) *volatile pointer = &SYMTYPE_IMPORTED(_itoa_word);
    start = now();
    for (int n = 0; n < CALLS; ++n) pointer(n & 7, text + 31, 16, 0);
    printf("%f\n", (now() - start) / CALLS);
}
"""
FIGURES = ["three imports, wall ms", "a call through SYMTYPE_IMPORTED, ns", "a call through a pointer, ns"]


def run(setup: Setup) -> None:
    source, program, libraries = setup.scratch / "a.c", setup.scratch / "a", setup.programs.parent / "lib"
    source.write_text(SOURCE)
    output_of(["gcc", "-g", "-O2", f"-I{ROOT}/include", str(source), f"-L{libraries}", f"-Wl,-rpath,{libraries}",
               "-lsymtype", "-o", str(program)])
    runs = [map(float, output_of([str(program)]).split()) for _ in range(setup.runs)]
    print(f"\nImporting from the system's glibc through libc6-dbg, median of {setup.runs}")
    for figure, values in zip(FIGURES, zip(*runs)):
        print(f"{figure:<40}{statistics.median(values):>8.2f}")
