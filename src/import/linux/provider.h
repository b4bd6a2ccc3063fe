#pragma once

#include <map>

#include "kernel/exports.h"
#include "object/symbol_finder.h"
#include "open/typed_file.h"

namespace symtype::imports {

/// A vmlinux or a module that symbols are imported from.
class Provider {
public:
    /// The file must outlive this. Throws if it is neither, or lacks its symbols, its code or a build id.
    explicit Provider(TypedFile& file);

    [[nodiscard]] TypedFile& file() const { return *file_; }
    /// What the kernel loads.
    [[nodiscard]] const object::ElfFile& elf() const { return *file_->elf(); }
    [[nodiscard]] bool is_kernel() const { return !elf().relocatable(); }
    /// "vmlinux", or the module's name.
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const Blob& build_id() const { return build_id_; }
    /// The same in hexadecimal.
    [[nodiscard]] std::string build_id_text() const;
    [[nodiscard]] uint64_t build_id_address() const;

    [[nodiscard]] const object::SymbolTable& symbols() const { return finder_->table(); }
    /// The indices of the defined symbols of exactly this name.
    [[nodiscard]] std::vector<uint32_t> namesakes(std::string_view name) const;
    /// The global symbol of this name, or else the first local one.
    [[nodiscard]] std::optional<object::Symbol> find_symbol(std::string_view name) const;
    /// The symbol must be in a section.
    [[nodiscard]] const object::Section& section_of(const object::Symbol& symbol) const;
    [[nodiscard]] bool is_per_cpu(const object::Symbol& symbol) const;
    /// Whether it is in a section that is in memory for as long as the provider is.
    [[nodiscard]] bool stays_loaded(const object::Symbol& symbol) const;
    /// Fewer bytes, or none, where the file does not have them.
    [[nodiscard]] Blob bytes_at(uint64_t address, uint64_t size) const;
    /// What kCFI has put before a function, with the hash of its type. Empty if there is nothing.
    [[nodiscard]] Blob cfi_preamble(const object::Symbol& function) const;

    /// Null if it is not exported.
    [[nodiscard]] const kernel::Export* find_export(std::string_view name) const;
    /// Throws if it is not exported.
    [[nodiscard]] const kernel::Export& needed_export(std::string_view name) const;

    struct Exported {
        const kernel::Export* entry = nullptr;
        object::Symbol symbol;
    };
    /// The export of this very function or variable, under any name.
    [[nodiscard]] const kernel::Export* export_of(const object::Symbol& symbol) const;
    /// The exports that any GPL module may refer to; with a section, those that are in it.
    [[nodiscard]] std::vector<Exported> open_exports(std::optional<uint32_t> section = {}) const;

private:
    TypedFile* file_;
    std::shared_ptr<const object::SymbolFinder> finder_;
    std::string name_;
    Blob build_id_;
    std::map<std::string, kernel::Export, std::less<>> exports_;
    std::vector<Exported> exported_;
    uint64_t init_begin_ = 0;
    uint64_t init_end_ = 0;
};

}  // namespace symtype::imports
