#pragma once

// A gate is a small module whose init fails unless the running kernel, and each provider module, is the build
// that the imports were checked against. The importer needs the gate's one export, so the loader refuses it
// before a single relocation is applied. A check in the importer's own init would come too late: by then the
// kernel has followed the addresses in its jump labels and call sites.

#include "import/linux/setting.h"

namespace symtype::imports {

/// The key in a gate's .modinfo that names its importer.
inline constexpr std::string_view kGateOfKey = "symtype_gate_of";

struct Gate {
    std::string name;
    kernel::Export token;  ///< Its name stands for the importer and all the build ids.
    std::vector<uint8_t> image;
};

/// `modules` are the providers other than the kernel that something is imported from.
Gate make_gate(const Setting& setting, std::span<const Provider* const> modules);

}  // namespace symtype::imports
