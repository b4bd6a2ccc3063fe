#pragma once

#include <string>
#include <vector>

#include "object/relocations.h"

namespace symtype::unwind {

/// An unwind section for a relocatable file, before the symbols that it needs exist.
struct SectionDraft {
    /// `width` bytes at `offset` are to hold the distance from there to the code at `address`.
    struct CodeReference {
        uint64_t offset;
        uint64_t address;
        uint8_t width;
    };
    /// Code that was understood, but that the format cannot describe.
    struct Omission {
        uint64_t address;
        std::string reason;
    };

    std::vector<uint8_t> bytes;
    std::vector<object::Relocation> relocations;  ///< Of the entries that were kept.
    std::vector<CodeReference> references;
    std::vector<Omission> omissions;
    bool changes_anything = false;
};

}  // namespace symtype::unwind
