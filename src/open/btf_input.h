#pragma once

#include "btf/file.h"
#include "object/elf_file.h"

namespace symtype {

/// The bytes, decompressed if they are compressed as a whole or are a kernel's boot image.
Blob unpack_image(const Blob& packed);
/// The same for a file. "-" is stdin.
Blob unpack_file(const std::string& path);
/// The same, but of a flat kernel image, which has no sections, only its BTF.
Blob open_file(const std::string& path);

struct BtfSections {
    Blob btf;
    Blob distilled_base;  ///< Empty if there is none.
};

/// Throws if there is no BTF.
BtfSections find_btf_sections(const Blob& image);

/// The BTF of a raw file or of an ELF file's section, on `base` if it is split. With a distilled base of its
/// own it is relocated onto `base`, or without one stays on that. Throws if there is no BTF, or if it does
/// not fit the base.
std::shared_ptr<const btf::File> open_btf(const Blob& image, std::shared_ptr<const btf::File> base);

/// The same, where a linker may have left several BTFs one after another.
std::vector<std::shared_ptr<const btf::File>> open_all_btf(const Blob& image,
                                                           const std::shared_ptr<const btf::File>& base);

/// A chain of bases, the outermost first. Null if there are no paths.
std::shared_ptr<const btf::File> open_btf_bases(std::span<const std::string> paths);
std::shared_ptr<const btf::File> open_btf_bases(std::span<const Blob> images);

bool has_btf(const object::ElfFile& elf);

}  // namespace symtype
