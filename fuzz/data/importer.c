/* With MODULE, a module for the miniature kernel of the tests. Without, a program that imports from types.so. */
#ifdef MODULE
int doubled(int), open_door(void);
extern int one, marks;
DECLARE_PER_CPU(long, counts);
SYMTYPE_IMPORT(doubled);
SYMTYPE_IMPORT(marks);
SYMTYPE_IMPORT(counts);
SYMTYPE_IMPORT_AS(one, "twin", "kernel.c");
void *table[] = {&one, &counts, doubled};
int use(void) { return doubled(marks) + open_door(); }
#else
#include <symtype/import.h>
union number { int whole; float real; };
struct shape;
int measure(const struct shape *, union number);
extern int own_state;
SYMTYPE_IMPORT(measure);
SYMTYPE_IMPORT_AS(own_state, "state", "types.c");
#endif
