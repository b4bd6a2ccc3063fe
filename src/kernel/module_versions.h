#pragma once

#include <optional>
#include <string>

#include "object/elf_editor.h"

namespace symtype::kernel {

/// The checksums that a module expects of the exports that it uses (CONFIG_MODVERSIONS). They are in
/// __versions, which has no room for long names, or in the two __version_ext sections, or in both.
class ModuleVersions {
public:
    /// The longest name that __versions holds on a 64-bit machine, and the longest name of a module.
    static constexpr size_t kLongestName = 55;

    struct Entry {
        std::string name;
        uint32_t crc = 0;
    };

    /// Of a 64-bit module. Throws if its tables are malformed.
    explicit ModuleVersions(const object::ElfFile& module);

    [[nodiscard]] bool in_use() const { return is_basic_ || is_extended_; }
    [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
    [[nodiscard]] std::optional<uint32_t> find(std::string_view name) const;

    /// Gives a module these entries, in the forms that were read.
    void write(std::span<const Entry> entries, object::ElfEditor& module) const;

private:
    bool is_basic_ = false;
    bool is_extended_ = false;
    std::vector<Entry> entries_;
};

}  // namespace symtype::kernel
