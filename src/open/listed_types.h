#pragma once

// CTF and BTF list their symbols by name. These feed such a file to the deduplicator as the DWARF reader
// does: types as units, and each listed name as a definition, for bind_by_name().

#include "btf/file.h"
#include "ctf/symbol_tables.h"
#include "dwarf/reader.h"

namespace symtype {

/// The CTF of a raw file or an ELF file. Throws if there is none.
std::shared_ptr<const ctf::Archive> open_ctf(const Blob& image);

/// Tells a definition what its entry shows: whether it is among the statics, and the address of a padded
/// slot.
void note_listing(Definition& definition, const ctf::SymbolEntry& entry, const ctf::SymbolTables& tables);

/// Where a file's units go.
struct UnitSink {
    Deduplicator& deduplicator;
    unsigned worker;
    uint32_t input;
};

/// Each dict is a unit; a child's has also what it uses of its parent. With `resolve_forwards`, that
/// copy of the parent's types points at the child's definitions.
dwarf::FileResult read_ctf_symbols(std::shared_ptr<const ctf::Archive> archive, UnitSink sink,
                                   bool resolve_forwards);

/// Each BTF is a unit. Its data sections are left out.
dwarf::FileResult read_btf_symbols(std::span<const std::shared_ptr<const btf::File>> files, UnitSink sink);

}  // namespace symtype
