#pragma once

#include <map>

#include "kernel/objtool/analysis.h"

namespace symtype::objtool {

/// The functions that each paravirtual operation may lead to. Known only where noinstr is checked.
class ParavirtTables {
public:
    /// A table, and an offset in it.
    using Slot = std::pair<SymbolId, uint64_t>;

    explicit ParavirtTables(const Analysis& analysis);

    [[nodiscard]] std::optional<Slot> slot_called_by(const Line& line) const;
    [[nodiscard]] std::span<const SymbolId> targets(Slot slot) { return targets_[slot]; }
    /// "pv_ops[3]".
    [[nodiscard]] std::string name_of(Slot slot) const;

private:
    void add_target(Slot slot, const Relocation& pointer);

    const Analysis& analysis_;
    std::vector<SymbolId> tables_;
    std::map<Slot, std::vector<SymbolId>> targets_;
};

}  // namespace symtype::objtool
