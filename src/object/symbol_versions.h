#pragma once

#include "object/elf_file.h"

namespace symtype::object {

/// The versions of the symbols that .dynsym defines. The file must outlive it.
class SymbolVersions {
public:
    SymbolVersions() = default;
    explicit SymbolVersions(const ElfFile& file);

    /// Empty if the symbol has none.
    [[nodiscard]] std::string_view name(uint32_t symbol) const;
    /// Whether it is an older version, NAME@VERSION, which new links do not bind to.
    [[nodiscard]] bool is_hidden(uint32_t symbol) const { return (stored(symbol) & kHidden) != 0; }

private:
    static constexpr uint16_t kHidden = 0x8000;

    [[nodiscard]] uint16_t stored(uint32_t symbol) const {
        return symbol < by_symbol_.size() / 2 ? load<uint16_t>(by_symbol_.data() + size_t{symbol} * 2, order_)
                                              : 0;
    }

    Blob by_symbol_;
    Blob strings_;
    ByteOrder order_ = kHostOrder;
    std::vector<std::string_view> names_;
};

}  // namespace symtype::object
