/* Two versions of a library. */
struct inner {
    int a;
#ifdef NEW
    long added;
#endif
    int b, c, d;
};
struct outer { struct inner inner; };
struct ops { void (*visit)(struct outer *); };

int attach(struct ops *ops) { return 0; }
int reset(struct ops *ops) { return 0; }
int version(void) { return 0; }
#ifndef NEW
int detach(int flags) { return flags; }
#endif
