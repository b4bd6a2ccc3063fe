#pragma once

#include "ctf/format.h"
#include "object/symbol_table.h"

namespace symtype::ctf {

/// The .dynsym that the symbol tables are to follow.
class DynamicSymbols {
public:
    /// The file must outlive it.
    DynamicSymbols(const object::ElfFile& elf, const object::Section& table);

    [[nodiscard]] std::span<const object::Symbol> symbols() const { return symbols_; }
    /// Of a symbol that has one.
    [[nodiscard]] uint32_t slot(uint32_t symbol) const { return slots_[symbol]; }
    /// Whether it is one of several versions, which an index, going by names, cannot tell apart.
    [[nodiscard]] bool shares_name(uint32_t symbol) const { return shares_name_[symbol]; }
    /// Whether all versions of libctf agree on its slot.
    [[nodiscard]] bool has_certain_slot(uint32_t symbol) const {
        return symbol < first_disputed_[symbols_[symbol].type == STT_FUNC ? 1 : 0];
    }
    /// The reference to a symbol's name in .dynstr.
    [[nodiscard]] uint32_t name_reference(uint32_t symbol) const {
        return kExternalBit | table_.name_offset(symbol);
    }

private:
    object::SymbolTable table_;
    std::vector<object::Symbol> symbols_;
    std::vector<uint32_t> slots_;
    std::vector<bool> shares_name_;
    std::array<uint32_t, 2> first_disputed_{UINT32_MAX, UINT32_MAX};
};

}  // namespace symtype::ctf
