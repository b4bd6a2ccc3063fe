#pragma once

#include <deque>

#include "import/linux/importer.h"
#include "import/linux/module_layout.h"
#include "import/linux/route.h"

namespace symtype::imports {

/// An importer and its providers, known to belong to one kernel.
struct Setting {
    /// The files must outlive this. Throws if they do not belong together, or if not just one is a vmlinux.
    Setting(const Blob& image, std::span<TypedFile> files, std::optional<Route> wish);

    Importer importer;
    std::deque<Provider> providers;  ///< In the order of the files.
    const Provider& kernel;
    ModuleLayout layout;
    Route route;
};

}  // namespace symtype::imports
