// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* What probe.c imports. Each section has an export, for the anchor route. */
#include <linux/jump_label.h>
#include <linux/module.h>
#include <linux/percpu.h>

static DEFINE_STATIC_KEY_FALSE(hoard_key);
static DEFINE_PER_CPU(long, hoard_per_cpu);
static int twin = 11;
module_param_named(first, twin, int, 0444);

static noinline int hoard_triple(int number) { return 3 * number; }
int (*hoard_in_data)(int) = hoard_triple;
EXPORT_SYMBOL_GPL(hoard_in_data);

int hoard_in_bss;
EXPORT_SYMBOL_GPL(hoard_in_bss);

DEFINE_PER_CPU(int, hoard_in_per_cpu);
EXPORT_PER_CPU_SYMBOL_GPL(hoard_in_per_cpu);

long hoard_in_text(void);
long hoard_in_text(void) { return this_cpu_read(hoard_per_cpu); }
EXPORT_SYMBOL_GPL(hoard_in_text);

static int set_key(const char* text, const struct kernel_param* parameter) {
    int cpu;

    for_each_possible_cpu(cpu) per_cpu(hoard_per_cpu, cpu) = 44;
    static_branch_enable(&hoard_key);
    return 0;
}

static const struct kernel_param_ops key_operations = {.set = set_key};
module_param_cb(key, &key_operations, NULL, 0200);

MODULE_DESCRIPTION("A provider");
MODULE_LICENSE("Dual MIT/GPL");
