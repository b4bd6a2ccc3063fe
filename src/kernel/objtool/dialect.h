#pragma once

// What differs between kernel releases, as data.

#include <array>
#include <span>
#include <string>
#include <vector>

#include "kernel/objtool/roles.h"

namespace symtype::objtool {

/// What ORC can count from. Each release has its own numbers for these.
enum class OrcBase : uint8_t { None, Ax, Dx, Sp, Bp, Di, R10, R13, PreviousSp, SpIndirect, BpIndirect };

/// Where annotations have no type, these say what they are. In the order of the types, from 1.
inline constexpr std::array<std::string_view, 8> kAnnotationSections = {".discard.noendbr",
                                                                        ".discard.retpoline_safe",
                                                                        ".discard.instr_begin",
                                                                        ".discard.instr_end",
                                                                        ".discard.validate_unret",
                                                                        ".discard.ignore_alts",
                                                                        ".discard.intra_function_calls",
                                                                        ".discard.reachable"};

/// The size of a record in .discard.unwind_hints, and where its register's number is.
inline constexpr size_t kHintSize = 12;
inline constexpr size_t kHintBase = 6;

struct Dialect {
    std::string_view name;

    std::span<const OrcBase> orc_bases;  ///< By number.
    std::string_view orc_header;         ///< The content of .orc_header, in hexadecimal.

    /// All annotations share .discard.annotate_insn. Otherwise each kind has a section.
    bool typed_annotations;
    /// -o names the output, --cfi grows symbols, and --backup waits for a warning.
    bool later_options;
    /// A missing --link, and a module's entry that would be sealed, are errors.
    bool is_strict;
    /// .cfi_sites follows the prefixes, and is in the order of the symbol table and not of the code.
    bool cfi_sites_by_symbol;

    bool alternatives_in_order;    ///< Otherwise the last is walked first.
    bool alternatives_by_feature;  ///< SMAP's are known by their feature bit. Otherwise by their instruction.
    bool sites_in_replacements;    ///< Calls in .altinstr_replacement are listed in the site tables.
    bool lists_embedded_calls;     ///< So are the calls of a symbol that starts inside an instruction.
    bool named_jumps_are_calls;    ///< A jump that is relocated against a name leaves its function.
    bool prefixes_are_listed;      ///< __patchable_function_entries says which functions have padding.
    bool local_addresses_count;  ///< So does a LEA without a relocation, and one of a static call trampoline.

    std::vector<NamesWithRole> symbols;
    /// Sections that point at code without ever calling it.
    std::string_view metadata_sections;
    /// Arrays of paravirtual operations. The others in a line are copied over its first.
    std::vector<std::vector<std::string_view>> paravirt_tables;
};

/// Those that are tested, oldest first.
std::span<const Dialect> all_dialects();
/// Throws if there is none of that name.
const Dialect& dialect_named(std::string_view name);

}  // namespace symtype::objtool
