#pragma once

#include "dwarf/unit_directory.h"
#include "dwarf/unit_reader.h"

namespace symtype::dwarf {

struct Skeleton {
    uint32_t unit;
    SplitLink link;
};

/// Adds to the directory the units that -gsplit-dwarf moved out of the skeletons' file: from its own .dwo
/// sections, from a package `PROGRAM.dwp`, or from each .dwo file. Returns them in the skeletons' order, type
/// units last. Throws if one is missing or from another build.
std::vector<uint32_t> add_split_units(UnitDirectory& directory, std::span<const Skeleton> skeletons,
                                      const std::string& program_path);

/// Adds the units of a .dwo or .dwp file that is read without its program, and so without addresses.
UnitDirectory::Range add_split_file(UnitDirectory& directory, std::shared_ptr<const object::ElfFile> elf);

}  // namespace symtype::dwarf
