#pragma once

#include "import/linux/importer.h"
#include "open/typed_file.h"

namespace symtype::imports {

/// The offsets in one kernel's `struct module` that a gate needs.
struct ModuleLayout {
    uint32_t state = 0;
    uint32_t name = 0;
    uint32_t init = 0;
    std::optional<uint32_t> exit;  ///< Nothing if modules cannot be unloaded.
    /// Of the memory that holds a loaded module's notes: a pointer, and an `unsigned int`.
    uint32_t rodata_base = 0;
    uint32_t rodata_size = 0;
};

/// From the kernel's types. Throws if they lack it, or if the importer's has another size.
ModuleLayout read_module_layout(TypedFile& kernel, const Importer& importer);

}  // namespace symtype::imports
