// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* An ordinary module with a static variable, for peek.c to import. */
#include <linux/module.h>

static int marks = 1;
module_param(marks, int, 0644);

/* Only a kernel without CONFIG_LIVEPATCH needs this: there, an import is reached from an export beside it. */
int tally_version = 1;
EXPORT_SYMBOL_GPL(tally_version);

MODULE_DESCRIPTION("Keeps a number to itself");
MODULE_LICENSE("Dual MIT/GPL");
