// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include <linux/module.h>

static int twin = 22;
module_param_named(second, twin, int, 0444);
