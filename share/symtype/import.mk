# SPDX-License-Identifier: MIT OR GPL-2.0-only
#
# Builds external modules, then checks and binds their imports. Include it at the end of their Makefile:
#
#     obj-m := peek.o
#     include /usr/local/share/symtype/import.mk
#
# `make` leaves peek_gate.ko and peek.ko in bound/, to be signed and loaded in that order.
# These may be set before, or on the command line:
#
#   KDIR               the kernel's build folder; by default the running kernel's
#   VMLINUX            its vmlinux with debug information; by default sought where distributions put it
#   SYMTYPE_PROVIDERS  the .ko files that symbols are imported from, which may be built here
#   SYMTYPE_IMPORTERS  the .ko files to bind; by default all of obj-m that are not providers
#   SYMTYPE            the program
#   SYMTYPE_FLAGS      more options for `symtype import`

symtype_prefix := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)

# The folder is searched last, since it may also hold headers for user space.
symtype_flags := -g -idirafter $(symtype_prefix)/include

# kbuild reads this file too, unless there is a Kbuild. KERNELRELEASE would not tell, since DKMS sets that as well.
ifdef srctree

subdir-ccflags-y += $(symtype_flags)

else

KDIR ?= /lib/modules/$(shell uname -r)/build
symtype_release = $(shell cut -d'"' -f2 $(KDIR)/include/generated/utsrelease.h)
VMLINUX ?= $(firstword $(wildcard /usr/lib/debug/lib/modules/$(symtype_release)/vmlinux \
	/usr/lib/debug/boot/vmlinux-$(symtype_release) $(KDIR)/vmlinux))
symtype_built_providers = $(patsubst $(CURDIR)/%,%,$(abspath $(SYMTYPE_PROVIDERS)))
SYMTYPE_IMPORTERS ?= $(filter-out $(symtype_built_providers),$(patsubst %.o,%.ko,$(filter %.o,$(obj-m))))
SYMTYPE ?= $(firstword $(wildcard $(symtype_prefix)/bin/symtype) symtype)

symtype_bound := $(addprefix bound/,$(notdir $(SYMTYPE_IMPORTERS)))
symtype_outputs = $1 $(1:.ko=_gate.ko)

# Binding is quick, and depends on more than make can see, so it is done each time.
.PHONY: all modules clean $(symtype_bound)

all: $(symtype_bound)
	$(if $(symtype_bound),,$(error no module to bind: set obj-m before import.mk is included, or SYMTYPE_IMPORTERS))

# modpost can only warn of the imported names. symtype refuses any other that stays undefined.
modules:
	$(MAKE) -C $(KDIR) M=$(CURDIR) KBUILD_MODPOST_WARN=1 \
		$(if $(wildcard Kbuild),KCFLAGS="$$KCFLAGS $(symtype_flags)") modules

$(symtype_bound): bound/%: modules
	$(if $(VMLINUX),,$(error no vmlinux of $(symtype_release): install its debug package, or set VMLINUX))
	@mkdir -p bound && rm -f $(call symtype_outputs,$@)
	$(SYMTYPE) import $(filter $* %/$*,$(SYMTYPE_IMPORTERS)) \
		$(addprefix --from ,$(VMLINUX) $(SYMTYPE_PROVIDERS)) $(SYMTYPE_FLAGS) -o $@

clean:
	rm -f $(call symtype_outputs,$(symtype_bound))
	[ ! -d bound ] || rmdir --ignore-fail-on-non-empty bound
	$(MAKE) -C $(KDIR) M=$(CURDIR) clean

endif
