#pragma once

#include "kernel/objtool/kernel_tree.h"
#include "object/relocations.h"
#include "object/symbol_table.h"

namespace symtype::objtool {

/// A symbol's number in the file. Zero is none.
using SymbolId = uint32_t;

struct Location {
    uint32_t section = 0;
    uint64_t offset = 0;
};

struct Symbol : object::Symbol {
    uint16_t roles = 0;
    bool is_unchecked = false;  ///< STACK_FRAME_NON_STANDARD.
    bool needs_no_kcfi = false;
    SymbolId alias = 0;   ///< The last with this place, size and type, which stands for them all.
    SymbolId parent = 0;  ///< The function whose cold part this is, or else `alias`.
    SymbolId cold_part = 0;

    [[nodiscard]] Location place() const { return {section, value}; }
    [[nodiscard]] bool is(Role role) const { return (roles & role) != 0; }
    /// Of the name of a cold part, the function's; or else all of it.
    [[nodiscard]] std::string_view hot_name() const { return name.substr(0, name.find(".cold")); }
    [[nodiscard]] bool is_cold() const { return hot_name().size() != name.size(); }
    [[nodiscard]] bool is_function() const { return type == STT_FUNC; }
};

struct Relocation : object::Relocation {
    uint32_t index = 0;  ///< In its table.
};

/// An object's symbols by place and role, and its relocations by place.
class Symbols {
public:
    /// The file must outlive this.
    Symbols(const object::ElfFile& elf, const Kernel& kernel);

    [[nodiscard]] Symbol& operator[](SymbolId id) { return symbols_[id]; }
    [[nodiscard]] const Symbol& operator[](SymbolId id) const { return symbols_[id]; }
    [[nodiscard]] std::span<const Symbol> all() const { return symbols_; }
    /// The named symbols of a section, by offset.
    [[nodiscard]] std::span<const SymbolId> in_section(uint32_t section) const;
    /// One that starts there, and a function if there is any.
    [[nodiscard]] SymbolId starting_at(Location place) const;
    /// One whose size covers the place, and a function if there is any.
    [[nodiscard]] SymbolId covering(Location place) const;
    [[nodiscard]] SymbolId named(std::string_view name) const;
    /// Whether several compiled files were linked into this one.
    [[nodiscard]] bool has_many_files() const;
    void attach_cold_part(SymbolId parent, SymbolId part);

    /// The index of a section's table of relocations, or zero.
    [[nodiscard]] uint32_t relocation_table(uint32_t section) const { return relocation_tables_[section]; }
    /// Appends a section's relocations, by offset.
    void read_relocations(uint32_t section, std::vector<Relocation>& relocations) const;
    [[nodiscard]] std::vector<Relocation> relocations_of(uint32_t section) const;
    [[nodiscard]] Location target_of(const Relocation& relocation) const {
        const Symbol& symbol = symbols_[relocation.symbol];
        return {symbol.section, symbol.value + static_cast<uint64_t>(relocation.addend)};
    }
    /// The same for a relocation in an instruction that ends at `end`, from where a relative one counts.
    [[nodiscard]] Location target_of(const Relocation& relocation, uint64_t end) const;

private:
    void sort_by_place();
    void find_aliases();
    void find_cold_parts();

    const object::ElfFile* elf_;
    std::vector<Symbol> symbols_;
    std::vector<SymbolId> by_place_;
    std::vector<uint32_t> section_starts_;  ///< In `by_place_`.
    std::vector<uint64_t> reach_;           ///< Beside `by_place_`: the farthest end so far in the section.
    std::vector<uint32_t> relocation_tables_;
};

/// The relocation at an offset, among sorted ones, or null.
const Relocation* relocation_at(std::span<const Relocation> relocations, uint64_t offset);

}  // namespace symtype::objtool
