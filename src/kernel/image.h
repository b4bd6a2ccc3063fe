#pragma once

// Kernels as they are shipped. x86's bzImage and the EFI "zboot" image of other machines wrap a compressed
// payload. On x86 that is a stripped vmlinux. On arm64 and RISC-V it is a flat Image, a copy of memory that
// has no sections, so its BTF must be found by its header.

#include "object/elf_file.h"

namespace symtype::kernel {

/// The expanded payload of a boot image. Anything else is returned as it is.
Blob unpack_boot_image(const Blob& file);

bool is_flat_image(const Blob& image);
/// Throws if there is none.
Blob btf_of_flat_image(const Blob& image);

/// As `uname -r` gives it, from the banner of a vmlinux or a flat image. Empty if there is none.
std::string release_of_kernel(const Blob& image);
/// A field of .modinfo, such as "license". Empty if there is none.
std::string module_info(const object::ElfFile& module, std::string_view key);
/// The release that a module was built for, from its vermagic. Empty if it has none.
std::string release_of_module(const object::ElfFile& module);

}  // namespace symtype::kernel
