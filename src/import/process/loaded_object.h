#pragma once

#include <link.h>
#include <memory>
#include <optional>

#include "object/debug_files.h"

namespace symtype::imports {

/// The program, or a shared object that it has loaded. It stays loaded while this, or its released handle,
/// lives.
class LoadedObject {
public:
    /// By a name that dlopen would take; null for the program. Throws if it is not loaded already.
    static LoadedObject named(const char* name);
    /// Throws if no object holds the address.
    static LoadedObject holding(const void* address);
    /// How many objects this process has unloaded. While that stays the same, an address stays in its object.
    static uint64_t unload_count();

    [[nodiscard]] void* handle() const { return handle_.get(); }
    /// Another reference, for dlclose.
    [[nodiscard]] void* retain() const;
    /// What is added to the values of its symbols.
    [[nodiscard]] uintptr_t bias() const { return map_->l_addr; }
    [[nodiscard]] const void* identity() const { return map_; }
    [[nodiscard]] std::string name() const;

    /// From its memory. Empty if it has none.
    [[nodiscard]] Blob build_id() const;
    /// The file that it was loaded from or, if that was replaced since, its debug file. Nothing if neither is
    /// left.
    [[nodiscard]] std::optional<Blob> open_file(const object::DebugFileFinder& finder) const;

private:
    explicit LoadedObject(void* handle);
    [[nodiscard]] bool is_program() const { return *map_->l_name == '\0'; }

    std::shared_ptr<void> handle_;
    link_map* map_ = nullptr;
};

}  // namespace symtype::imports
