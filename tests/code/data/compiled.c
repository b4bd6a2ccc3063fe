/* What compilers do to the stack and to control flow. */
void use(void *, ...);
int next(int);
_Noreturn void die(int, ...);
__attribute__((cold)) void rare(int);

int leaf(int a, int b) { return a * b + 1; }
int tail(int a) { return next(a + 1); }
int indirect_tail(int (*f)(int), int a) { return f(next(a)); }
void big_frame(void) { char buffer[200000]; use(buffer); }
void aligned(void) { _Alignas(128) char buffer[300]; use(buffer); }
void variable(int n) { for (int i = 1; i < n; i++) { char buffer[i]; use(buffer); } }
void maybe_alloca(int n) { use(n > 9 ? __builtin_alloca(n) : 0); }
#ifndef SIMPLE_FRAMES_ONLY /* SFrame 2 cannot describe what gcc makes of this one. */
void aligned_and_variable(int n, int b, int c, int d, int e, int f, int g) {
    _Alignas(64) char fixed[64];
    char buffer[n];
    use(fixed, buffer, b, c, d, e, f, g, 1, 2, 3);
}
#endif
double floats(double a, double b) { use(0); a *= b; use(0); return a + b; }
int shrink_wrapped(int a) { return a < 0 ? 0 : next(a) + next(a + 1) + a; }
int with_cold_part(int a) {
    if (next(a) == 7) { rare(a); a = next(a); rare(a); }
    return next(a) + a;
}
int dies_with_arguments(int a) {
    for (int i = 0; i < a; i++) {
        if (next(i) == 3) die(1, 2, 3, 4, 5, 6, 7, 8, 9, a, i);
        if (next(a) == 4) die(i);
    }
    return a;
}

#define CASE(n) case n: a += next(a * n + b); if (a & 1) break; b = next(b) ^ n; break;
#define CASES CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) CASE(10) CASE(11) CASE(12)
int switches(int a, int b) {
    while (next(a)) {
        switch (a) { CASES case 13: rare(a); die(a); }
        switch (b) { CASES default: __builtin_unreachable(); }
    }
    return a + b;
}

int threaded(const unsigned char *code) {
    static const void *const labels[] = {&&add, &&call, &&stop};
    int sum = 0;
    goto *labels[*code++];
add: sum += *code++; goto *labels[*code++];
call: sum = next(sum); goto *labels[*code++];
stop: return sum;
}
