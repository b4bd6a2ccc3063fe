/* Stands for the loader. It is linked with a gate, its importer and the kernel's symbols.
 * usage: load KERNEL_AS_BINARY [PROVIDER [STATE]] */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "linux.h"

extern struct module loaded;
extern int module_mutex;
extern const char* last_message;
int init_module(void), use(void);
void cleanup_module(void);

int main(int count, char** arguments) {
    static _Alignas(4) char provider[1 << 16];
    void* kernel = mmap((void*)0x10000000, 1 << 16, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (read(open(arguments[1], O_RDONLY), kernel, 1 << 16) <= 0) return 1;
    if (count > 2) {
        loaded.name[0] = 'p';
        loaded.state = count > 3;
        loaded.RODATA.base = provider;
        loaded.RODATA.size = read(open(arguments[2], O_RDONLY), provider, sizeof provider);
    }
    const int result = init_module();
    printf("init %d, held %d, locked %d", result, loaded.references, module_mutex);
    if (result != 0) return printf(": %s\n", last_message) < 0;
    cleanup_module();
    printf("; use %d; then held %d\n", use(), loaded.references);
}
