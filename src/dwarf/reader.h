#pragma once

#include "dwarf/options.h"
#include "types/dedup/deduplicator.h"
#include "types/definition.h"

namespace symtype::dwarf {

/// What reading one file leaves, besides the units that went to the deduplicator.
struct FileResult {
    /// In the order of the deduplicator's units and their symbols, which give them their names and types.
    std::vector<Definition> definitions;
    /// By Definition::unit and UnitKey::unit.
    std::vector<std::string> unit_names;
    /// Whether any unit was of a wanted language.
    bool has_units = false;
};

/// Whether the file itself holds DWARF units, and about how many bytes of them.
uint64_t unit_bytes(const object::ElfFile& elf);

/// False if no type of the file can have this name. It takes a tenth of the time of reading the file.
bool may_have_name(const std::shared_ptr<const object::ElfFile>& elf, std::string_view name,
                   const object::DebugFileFinder& finder, unsigned workers);

/// Feeds a file's DWARF to the deduplicator, with keys of this `input`. Calls with other workers may overlap.
/// `program_path` is where the user's file is, beside which split DWARF is sought.
FileResult read_dwarf(const std::shared_ptr<const object::ElfFile>& elf, const std::string& program_path,
                      const Options& options, Deduplicator& deduplicator, Workers workers, uint32_t input);

}  // namespace symtype::dwarf
