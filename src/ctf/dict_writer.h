#pragma once

#include "ctf/placement.h"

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

/// Writes the dicts of one placement. Thread-safe.
class DictWriter {
public:
    /// Without `dynamic`, tables are indexed and each dict has all its strings. `place` is for errors.
    DictWriter(const OwnedGraph& graph, const DictPlan& parent, const DynamicSymbols* dynamic,
               std::string place);

    /// Uncompressed. The parent has neither name.
    [[nodiscard]] std::vector<uint8_t> write(const DictPlan& plan, std::string_view parent_name,
                                             std::string_view unit_name) const;

private:
    class Job;

    const OwnedGraph& graph_;
    const DynamicSymbols* dynamic_;
    std::string place_;
    std::vector<uint32_t> parent_ids_;  ///< By type; zero if it is not the parent's.
    TypeId index_type_ = TypeId::Void;
};

}  // namespace symtype::ctf
