#pragma once

#include "object/elf_file.h"
#include "support/long_names.h"

namespace symtype::object {

struct Symbol {
    // With over 65,279 sections, ELF's own reserved numbers are real indices.
    static constexpr uint32_t kReserved = 0xffff0000;
    static constexpr uint32_t kAbsolute = kReserved | SHN_ABS;
    static constexpr uint32_t kCommon = kReserved | SHN_COMMON;

    std::string_view name;
    uint64_t value = 0;    ///< As stated.
    uint64_t address = 0;  ///< In terms of Section::address, and without Arm's Thumb bit.
    uint64_t size = 0;
    uint32_t section = SHN_UNDEF;
    uint8_t type = STT_NOTYPE;
    uint8_t binding = STB_LOCAL;
    uint8_t other = 0;

    [[nodiscard]] bool defined() const { return section != SHN_UNDEF; }
    [[nodiscard]] bool in_section() const { return defined() && section < kReserved; }
};

/// A view of .symtab or .dynsym that decodes symbols as they are asked for. The file must outlive it.
class SymbolTable {
public:
    /// The fullest table that the file has; empty if it has none.
    explicit SymbolTable(const ElfFile& file);
    SymbolTable(const ElfFile& file, const Section& table);

    /// Counts the null symbol too.
    [[nodiscard]] uint32_t size() const { return size_; }
    /// Throws if the index is out of range.
    [[nodiscard]] Symbol at(uint32_t index) const;
    /// The same without the name, whose length is what takes the time.
    [[nodiscard]] Symbol nameless_at(uint32_t index) const;
    /// The name alone. The index must be in range.
    [[nodiscard]] std::string_view name_at(uint32_t index) const {
        const std::string_view name = names_.string_at(name_offset(index));
        if (name.size() >= kLongName) [[unlikely]]
            check_long_names();
        return name;
    }
    /// By index, so the null symbol too.
    [[nodiscard]] std::vector<Symbol> all() const;
    /// Where a symbol's name is in the string table. The index must be in range.
    [[nodiscard]] uint32_t name_offset(uint32_t index) const {
        // In both classes a symbol starts with its name.
        return load<uint32_t>(records_.data() + index * file_->encoding().symbol_size(), file_->order());
    }

    /// Calls `visit(symbol)` for each defined symbol of this STT_ type.
    void for_each_defined(uint8_t type, auto visit) const {
        for (uint32_t index = 1; index < size_; ++index) {
            const SymbolRecord stored = record(index);
            if (ELF64_ST_TYPE(stored.info) == type && stored.section != SHN_UNDEF) visit(at(index));
        }
    }

    /// The indices of the symbols of this name, also with a suffix that starts with '.' or '@'.
    [[nodiscard]] std::vector<uint32_t> find(std::string_view name) const;

private:
    void open(const Section& table);
    /// It reads all the names, so it waits until a long one is met.
    void check_long_names() const;
    [[nodiscard]] SymbolRecord record(uint32_t index) const {
        SymbolRecord stored;
        const Encoding encoding = file_->encoding();
        transfer(FieldReader{records_.data() + index * encoding.symbol_size(), encoding}, stored);
        return stored;
    }

    const ElfFile* file_;
    Blob records_;
    Blob names_;
    Blob long_indices_;
    uint32_t size_ = 0;
    mutable bool long_names_checked_ = false;  ///< Only through std::atomic_ref.
};

}  // namespace symtype::object
