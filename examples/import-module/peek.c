// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Shows four things that are not exported, in /sys/module/peek/parameters/report. */
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/sched/stat.h>

#include <symtype/import.h>

/* A function that the kernel's own header declares. */
SYMTYPE_IMPORT(nr_processes);

/* A static variable of the kernel. */
extern int max_threads;
SYMTYPE_IMPORT_FROM(max_threads, "kernel/fork.c");

/* A per-CPU variable. */
DECLARE_PER_CPU(unsigned long, process_counts);
SYMTYPE_IMPORT_PER_CPU(process_counts);

/* A static variable of another module, under a name of our choice. */
extern int tally_marks;
SYMTYPE_IMPORT_AS(tally_marks, "marks", "tally.c");

static int get_report(char* buffer, const struct kernel_param* parameter) {
    unsigned long counted = 0;
    int cpu;

    for_each_possible_cpu(cpu) counted += per_cpu(process_counts, cpu);
    return sprintf(buffer, "processes %d counted %lu max_threads %d marks %d\n", nr_processes(), counted,
                   max_threads, tally_marks);
}

static const struct kernel_param_ops report_operations = {.get = get_report};
module_param_cb(report, &report_operations, NULL, 0400);

MODULE_DESCRIPTION("An example of typed imports");
MODULE_LICENSE("Dual MIT/GPL");
