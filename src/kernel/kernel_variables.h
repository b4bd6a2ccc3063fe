#pragma once

#include "kernel/pahole_policy.h"

namespace symtype::kernel {

/// Declares a kernel's variables as pahole 1.32 does: the per-CPU ones, or all.
class KernelVariables {
public:
    /// The file must outlive this.
    KernelVariables(const object::ElfFile& file, PaholeFeatures features);

    /// Whether a variable at this address is of interest. Thread-safe.
    [[nodiscard]] bool covers(uint64_t address) const { return section_at(address) != nullptr; }

    void declare(std::span<const Definition> definitions, Declarations& out) const;

private:
    [[nodiscard]] const object::Section* section_at(uint64_t address) const;

    const object::ElfFile* file_;
    bool skip_bad_;
    std::vector<const object::Section*> sections_;  ///< By rising address.
};

}  // namespace symtype::kernel
