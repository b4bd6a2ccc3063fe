// Offers each blob of a file to the kernel's BTF loader, and prints a line for each: "ok", or the loader's
// last words. A blob follows its length, a 32-bit word. For an emulated guest only.
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char blob[1 << 20], messages[1 << 20];

static int load(uint32_t size, int with_log) {
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.btf = (uintptr_t)blob;
    request.btf_size = size;
    if (with_log) {
        request.btf_log_buf = (uintptr_t)messages;
        request.btf_log_size = sizeof messages;
        request.btf_log_level = 1;
    }
    const int descriptor = (int)syscall(SYS_bpf, BPF_BTF_LOAD, &request, sizeof request);
    return descriptor >= 0 && close(descriptor) == 0;
}

int main(void) {
    if (!getenv("IN_GUEST")) return fputs("btf_load: run this through tools/check-verify\n", stderr), 2;
    for (uint32_t size; fread(&size, sizeof size, 1, stdin) == 1;) {
        if (size > sizeof blob || fread(blob, 1, size, stdin) != size) return 2;
        if (load(size, 0)) {
            puts("verdict: ok");
            continue;
        }
        messages[0] = 0;
        load(size, 1);
        const size_t length = strlen(messages);
        char* last = messages + (length > 120 ? length - 120 : 0);
        for (char* at = last; *at; ++at) *at = *at < ' ' ? ' ' : *at;
        printf("verdict: refused: %s\n", last);
    }
    return 0;
}
