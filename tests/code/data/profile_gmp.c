/* Samples a multiplication loop, and prints how many of 300 samples libgcc unwinds to main. */
#include <gmp.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unwind.h>

int main(void);
static volatile int samples, complete;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *unused) {
    if (_Unwind_GetRegionStart(context) != (_Unwind_Ptr)main) return _URC_NO_REASON;
    complete++;
    return _URC_END_OF_STACK;
}

static void sample(int signal) {
    if (samples < 300) samples++, _Unwind_Backtrace(visit, 0);
}

int main(void) {
    mpz_t a, b, product;
    mpz_inits(a, b, product, NULL);
    mpz_ui_pow_ui(a, 3, 40000);
    mpz_ui_pow_ui(b, 7, 20000);
    mpz_mul(product, a, b);
    _Unwind_Backtrace(visit, 0); /* so that the handler finds it loaded */
    complete = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = sample}, 0);
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, 0, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 500000}, {0, 500000}}, 0);
    while (samples < 300) mpz_mul(product, a, b);
    printf("%d\n", complete);
}
