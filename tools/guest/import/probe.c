// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The imports that are easy to bind wrongly. */
#include <linux/jump_label.h>
#include <linux/module.h>
#include <linux/percpu.h>

#include <symtype/import.h>

/* The kernel follows the key's address while it loads the module. */
DECLARE_STATIC_KEY_FALSE(hoard_key);
SYMTYPE_IMPORT(hoard_key);

DECLARE_PER_CPU(long, hoard_per_cpu);
SYMTYPE_IMPORT_PER_CPU(hoard_per_cpu);

extern int first_twin, second_twin;
SYMTYPE_IMPORT_AS(first_twin, "twin", "hoard_main.c");
SYMTYPE_IMPORT_AS(second_twin, "twin", "hoard_twin.c");

/* Its owner keeps a pointer to it, so it has an ENDBR that stays. */
int hoard_triple(int number);
SYMTYPE_IMPORT(hoard_triple);
static int (*volatile triple)(int) = hoard_triple;

/* Namesakes in the kernel. */
extern const char intel_path[38], amd_path[38];
SYMTYPE_IMPORT_AS(intel_path, "ucode_path", "microcode/intel.c");
SYMTYPE_IMPORT_AS(amd_path, "ucode_path", "microcode/amd.c");

/* With a segment prefix, and not through per_cpu_offset. */
DECLARE_PER_CPU(unsigned long, process_counts);
SYMTYPE_IMPORT_PER_CPU(process_counts);

static int get_report(char* buffer, const struct kernel_param* parameter) {
    const int cpu = get_cpu();
    const bool agree = this_cpu_read(process_counts) == per_cpu(process_counts, cpu);

    put_cpu();
    return sprintf(buffer, "key %d per_cpu %ld twins %d %d triple %d %d agree %d %s %s\n",
                   static_branch_unlikely(&hoard_key) ? 1 : 0, this_cpu_read(hoard_per_cpu), first_twin,
                   second_twin, hoard_triple(5), triple(7), agree, intel_path, amd_path);
}

static const struct kernel_param_ops report_operations = {.get = get_report};
module_param_cb(report, &report_operations, NULL, 0400);

MODULE_DESCRIPTION("Imports that are easy to bind wrongly");
MODULE_LICENSE("Dual MIT/GPL");
