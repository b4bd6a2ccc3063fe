# SPDX-License-Identifier: MIT OR GPL-2.0-only
obj-m := tally.o peek.o
SYMTYPE_PROVIDERS := tally.ko

# In a project of your own: /usr/local/share/symtype, or wherever symtype is installed.
SYMTYPE_SHARE ?= $(dir $(lastword $(MAKEFILE_LIST)))../../share/symtype
include $(SYMTYPE_SHARE)/import.mk
