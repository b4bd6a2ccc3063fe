#pragma once

#include "import/linux/importer.h"
#include "kernel/exports.h"
#include "object/symbol_editor.h"

namespace symtype::imports {

/// What writing a gate and binding an importer have in common.
class ModuleEditor {
public:
    /// Edits `file`, whose versions take the forms of the importer's. Both must outlive this.
    ModuleEditor(const object::ElfFile& file, const Importer& importer);

    object::ElfEditor& elf() { return elf_; }
    object::SymbolEditor& symbols() { return symbols_; }

    /// Adds a section that is loaded, and returns its index.
    uint32_t add_section(std::string_view name, uint64_t flags, std::vector<uint8_t> contents,
                         std::vector<object::Relocation> relocations = {}, uint64_t alignment = 8);
    /// Adds an entry to .modinfo.
    void add_info(std::string_view key, std::string_view value);
    /// Blanks the entries with this key, so that the symbols of the others stay right.
    void remove_info(std::string_view key);
    /// Records the export's checksum, if the kernel wants that.
    void expect_version(const kernel::Export& entry);
    /// The number of an undefined symbol for the export, which is added if need be.
    uint32_t refer_to(const kernel::Export& entry);
    /// Makes the module depend on the export's owner. A relocation refers to it, so no strip removes it.
    void depend_on(const kernel::Export& entry);

    /// Call it once.
    [[nodiscard]] std::vector<uint8_t> finish();

private:
    const Importer& importer_;
    object::ElfEditor elf_;
    object::SymbolEditor symbols_;
    std::string info_;
    std::vector<kernel::ModuleVersions::Entry> versions_;
    std::map<std::string, uint32_t, std::less<>> undefined_;
    std::vector<object::Relocation> dependencies_;
};

}  // namespace symtype::imports
