#pragma once

#include "diff/interface.h"
#include "types/compare/change.h"

namespace symtype::diff {

/// The parts of a report, in their order.
enum class Section : uint8_t { File, ChangedTypes, ChangedSymbols, Removed, Added, Unknown };

Section section_of(const Finding& finding);

struct DiffInput {
    std::string path;
    OpenOptions options;
    std::optional<Blob> image;  ///< Unpacked, if the file is open already.
};

/// What changed between two files. Its findings refer to the graphs of `before` and `after`.
struct Diff {
    Diff(const DiffInput& old_input, const DiffInput& new_input, const Scope& scope, unsigned jobs);

    std::optional<Interface> before;
    std::optional<Interface> after;
    bool exports_only = false;
    /// By section. Changed ones go by impact, types then by how many symbols they affect, and all by name.
    std::vector<Finding> findings;
    /// Symbols whose types were compared, and those that both files have but whose types could not be.
    uint32_t compared = 0;
    uint32_t unchecked = 0;
    /// Names that a person gave, and that neither file has.
    std::vector<std::string> missing;
};

}  // namespace symtype::diff
