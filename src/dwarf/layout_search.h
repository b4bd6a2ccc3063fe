#pragma once

#include <atomic>

#include "dwarf/options.h"
#include "types/dedup/deduplicator.h"
#include "types/dedup/unit_layouts.h"

namespace symtype::dwarf {

/// Follows a LayoutQuery over the units of one file, which may come from several threads. While it is
/// *narrow*, it leaves nothing in a unit but the layouts.
class LayoutSearch {
public:
    LayoutSearch(const LayoutQuery& query, const Deduplicator& names) : query_(query), names_(names) {}

    void look_at(Unit& unit) {
        if (!is_narrow_ && !query_.only_first) return;
        UnitLayouts layouts(unit, [&](const Type& type) {
            return query_.tag.value_or(type.kind) == type.kind &&
                   names_.text_of(type.name, unit) == query_.name;
        });
        if (layouts.has_record() && !layouts.lacks_a_part()) has_layout_ = true;
        if (!is_narrow_) return;
        if (layouts.has_any()) has_name_ = true;
        if (layouts.lacks_a_part()) lacks_a_part_ = true;
        layouts.drop_the_rest();
    }

    /// Whether all that was read is in vain.
    [[nodiscard]] bool has_failed() const { return lacks_a_part_; }
    /// Whether to start on no more units.
    [[nodiscard]] bool is_over() const { return has_failed() || (query_.only_first && has_layout_); }

    /// If the units that it narrowed give no whole answer, it starts over and returns true.
    bool widen_if_needed() {
        if (!is_narrow_ || (has_name_ && !has_failed())) return false;
        is_narrow_ = has_layout_ = lacks_a_part_ = false;
        return true;
    }

private:
    const LayoutQuery& query_;
    const Deduplicator& names_;
    bool is_narrow_ = query_.file_is_alone;
    std::atomic<bool> has_name_ = false;
    std::atomic<bool> has_layout_ = false;
    std::atomic<bool> lacks_a_part_ = false;
};

}  // namespace symtype::dwarf
