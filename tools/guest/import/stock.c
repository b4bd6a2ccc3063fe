// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Imports from a module of the distribution's, which is compressed and signed, and exports nothing. */
#include <linux/module.h>

#include <symtype/import.h>

extern int numdummies;
SYMTYPE_IMPORT(numdummies);
module_param(numdummies, int, 0444);

MODULE_DESCRIPTION("Shows a static variable of the dummy network driver");
MODULE_LICENSE("Dual MIT/GPL");
