/* One of each kind of symbol. It is both C and C++. */
struct mixed {
    char c;
    double d; /* AIX aligns it to four bytes, unless it comes first */
    long l;
    long long q;
    long double e;
    int narrow : 3;
    unsigned wide : 9;
    struct mixed *next;
};

struct mixed a_long_name_in_the_string_table;
char odd[3] = "ab";
int counter = 1;
extern int other_name __attribute__((alias("counter")));
__attribute__((weak)) int fallback = 3;
__attribute__((used)) static short tucked_away;
extern const int table[3];
const int table[3] = {1, 2, 3};
__thread char per_thread = 1;
__thread long per_thread_zero;
#ifndef __cplusplus
__attribute__((common)) int in_common;
#endif
__attribute__((used, section(".mine"))) static const char filed[5] = "mine";

extern int elsewhere;
int missing(void);
__attribute__((weak)) int optional(void);

__attribute__((noinline)) static int helper(int x) { return x + missing(); }
__attribute__((visibility("hidden"))) const char *concealed(void) { return "a string without a name"; }
__attribute__((section("own_text"))) int placed(void) { return optional(); }

#ifdef __cplusplus
struct Shape {
    virtual ~Shape() {}
    virtual int sides() const;
};
int Shape::sides() const { return 0; }
template <typename T> __attribute__((noinline)) T twice(T x) { return x + x; }
long doubled = twice(long(missing()));
extern "C" {
#endif
int exactly8(int x) {
    static int calls;
    return helper(x) + elsewhere + per_thread + calls++;
}
int same_code(int) __attribute__((alias("exactly8")));
#ifdef __cplusplus
}
#endif
