#pragma once

// On big-endian ppc64 (ELFv1) and in XCOFF, a function's symbol is not at its code. It names a descriptor:
// the entry point, then the TOC pointer that the code expects. DWARF, though, gives the entry point.

#include <map>
#include <optional>

#include "object/symbol_table.h"

namespace symtype::object {

/// The symbol, without a type, that marks an XCOFF file's TOC.
inline constexpr std::string_view kTocAnchor = ".TOC.";

/// The descriptor's own address is the symbol's.
struct Descriptor {
    uint64_t entry = 0;           ///< In terms of Symbol::value.
    uint64_t entry_address = 0;   ///< In terms of Symbol::address.
    std::optional<uint64_t> toc;  ///< An ELF object has none until it is linked.
};

/// A file's descriptors. Costs nothing on a machine that has none.
class Descriptors {
public:
    /// Give the program itself, since its debug file lacks their bytes. The symbols may come from either.
    explicit Descriptors(const ElfFile& program);

    [[nodiscard]] bool empty() const { return size_ == 0 && !anchor_; }
    /// Of the entry point and the TOC. The next descriptor may overlap the third word.
    [[nodiscard]] size_t descriptor_size() const { return size_t{2} * encoding_.word_size; }

    /// Whether it is a function that stands at a descriptor.
    [[nodiscard]] bool is_named_by(const Symbol& symbol) const {
        return (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC) && symbol.in_section() &&
               symbol.address - address_ < size_;
    }
    /// Nothing for any other symbol, or if the file does not say what the descriptor holds.
    [[nodiscard]] std::optional<Descriptor> of(const Symbol& symbol) const;
    /// The file's TOC, for a function that stands at its code because AIX's linker dropped its descriptor.
    [[nodiscard]] std::optional<uint64_t> toc_without_descriptor(const Symbol& symbol) const {
        return symbol.type == STT_FUNC && symbol.in_section() && !is_named_by(symbol) ? anchor_
                                                                                      : std::nullopt;
    }

private:
    struct Word {
        uint64_t value;
        uint64_t address;
    };

    void open_xcoff(const ElfFile& program);
    void read_relocations(const ElfFile& program, const Section& section);
    [[nodiscard]] std::optional<Word> word_at(uint64_t offset) const;

    Encoding encoding_;
    uint64_t address_ = 0;
    uint64_t size_ = 0;
    Blob stored_;                         ///< Empty in an ELF object, where only relocations count.
    std::map<uint64_t, Word> relocated_;  ///< By offset.
    std::optional<uint64_t> anchor_;
    bool zero_is_address_ = false;
};

}  // namespace symtype::object
