#pragma once

#include <map>

#include "kernel/module_versions.h"
#include "object/symbol_table.h"

namespace symtype::imports {

/// The key in .modinfo that names a bound module's gate.
inline constexpr std::string_view kGateKey = "symtype_gate";
inline constexpr std::string_view kThisModule = ".gnu.linkonce.this_module";

/// A module that has imports, as kbuild made it.
class Importer {
public:
    /// Throws if it is not for x86-64, not finished, or already bound.
    explicit Importer(const Blob& image);
    Importer(const Importer&) = delete;
    Importer& operator=(const Importer&) = delete;

    [[nodiscard]] const object::ElfFile& elf() const { return elf_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const kernel::ModuleVersions& versions() const { return versions_; }
    /// The section with its `struct module`.
    [[nodiscard]] const object::Section& this_module() const { return *elf_.find_section(kThisModule); }
    /// The modules whose exports it uses.
    [[nodiscard]] std::vector<std::string> dependencies() const;
    [[nodiscard]] bool is_signed() const;

    struct Reference {
        uint32_t symbol = 0;
        bool is_weak = false;
        /// The first place that does anything but call it or jump to it. Empty if there is none.
        std::string address_taken_at{};
    };
    /// Its undefined symbols, by name.
    [[nodiscard]] const std::map<std::string_view, Reference>& references() const { return references_; }
    [[nodiscard]] bool defines(std::string_view name) const { return defined_.contains(name); }
    /// The hash that kCFI checks before a call through a pointer to this function.
    [[nodiscard]] std::optional<uint32_t> cfi_hash(std::string_view name) const;

private:
    void note_addresses_taken(const object::Section& table);

    object::ElfFile elf_;
    object::SymbolTable symbols_;
    kernel::ModuleVersions versions_;
    std::string name_;
    std::map<std::string_view, Reference> references_;
    std::map<std::string_view, uint64_t> defined_;  ///< With their values.
};

}  // namespace symtype::imports
