// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Each line with a comment must be refused, with that symbol and reason. */
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/sched/stat.h>
#include <linux/start_kernel.h>

#include <symtype/import.h>

int nr_process(void);
SYMTYPE_IMPORT(nr_process); /* refused: nr_process missing */

extern const char ucode_path[38];
SYMTYPE_IMPORT(ucode_path); /* refused: ucode_path ambiguous */

/* CLONE is a function of which this kernel has only a clone. */
void cloned(void);
SYMTYPE_IMPORT_AS(cloned, CLONE, ""); /* refused: CLONE clone */

void assembly(void);
SYMTYPE_IMPORT_AS(assembly, "__switch_to_asm", ""); /* refused: __switch_to_asm untyped */

extern long max_threads;
SYMTYPE_IMPORT(max_threads); /* refused: max_threads type */

SYMTYPE_IMPORT(start_kernel); /* refused: start_kernel freed */

SYMTYPE_IMPORT(try_module_get); /* refused: try_module_get exported */

extern unsigned long plain_counts;
SYMTYPE_IMPORT_AS(plain_counts, "process_counts", ""); /* refused: process_counts storage */

SYMTYPE_IMPORT(nr_processes); /* refused: nr_processes address-taken */
int (*refused_pointer)(void) = nr_processes;

unsigned long* refused_forks = &total_forks; /* refused: total_forks undefined */

MODULE_DESCRIPTION("Imports that must be refused");
MODULE_LICENSE("Dual MIT/GPL");
