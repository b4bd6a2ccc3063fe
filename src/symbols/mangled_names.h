#pragma once

#include <set>
#include <string>

#include "object/elf_file.h"

namespace symtype {

/// The symbols that C++ makes of a name such as "cache" or "net::cache", without their suffixes. An unnamed
/// namespace is no part of a name.
std::set<std::string> mangled_names_of(const object::ElfFile& file, std::string_view qualified_name);

}  // namespace symtype
