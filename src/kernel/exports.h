#pragma once

#include <optional>
#include <string>

#include "object/elf_file.h"

namespace symtype::kernel {

/// What EXPORT_SYMBOL offers to modules.
struct Export {
    std::string name;
    bool is_function = false;
    bool is_gpl_only = false;
    std::string name_space{};       ///< What MODULE_IMPORT_NS must name; mostly empty.
    std::optional<uint32_t> crc{};  ///< With CONFIG_MODVERSIONS.
};

bool is_module(const object::ElfFile& file);
bool has_export_table(const object::ElfFile& file);
/// Whether it is a module whose licence lets it use GPL-only exports.
bool is_gpl_module(const object::ElfFile& file);

/// Of a vmlinux, stripped or not, or of a module. Nothing if the file does not tell.
std::optional<std::vector<Export>> exports_of(const object::ElfFile& file);

}  // namespace symtype::kernel
