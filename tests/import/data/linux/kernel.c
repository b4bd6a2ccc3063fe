#include "linux.h"

const char linux_banner[] = "Linux version " RELEASE " (test)";
#ifdef LIVEPATCH
void klp_apply_section_relocs(void) {}
#endif

/* What a gate uses. load.c looks at the variables. */
struct module loaded;
enum mod_mem_type last_type;
int module_mutex;
const char* last_message;
void module_layout(void) {}
long copy_from_kernel_nofault(char* to, const char* from, unsigned long size) {
    while (size--) *to++ = *from++;
    return 0;
}
void mutex_lock(int* mutex) { ++*mutex; }
void mutex_unlock(int* mutex) { --*mutex; }
struct module* find_module(const char* name) { return module_mutex && *name == *loaded.name ? &loaded : 0; }
_Bool try_module_get(struct module* module) { return ++module->references; }
void module_put(struct module* module) { if (module) --module->references; }
void _printk(const char* format, const char* text) { last_message = text; }
EXPORT(module_layout);
EXPORT(copy_from_kernel_nofault);
EXPORT(mutex_lock);
EXPORT(mutex_unlock);
EXPORT(try_module_get);
EXPORT(module_put);
EXPORT(_printk);

__attribute__((used)) static int twin = 1;
int limits[] = {10, 20, 30};
int doubled(int number) { return 2 * number; }
int sealed(void) { return 3; }
SEAL(sealed);
__attribute__((nocf_check)) int bare(void) { return 4; }
IN(".data..percpu") long first_per_cpu;
IN(".data..percpu") long counts;
IN(".init.text") int boot(void) { return 5; }
IN(".exit.text") int leave(void) { return 6; }
IN(".x86_cpu_dev.init") int early_table = 7;
int guarded(void) { return 8; }
int also_guarded(void) __attribute__((alias("guarded")));
EXPORT_IN(guarded, "PRIVATE");
