#include "dwarf/unit_group.h"

#include <algorithm>

namespace symtype::dwarf {

void UnitGroup::reset(std::span<const uint32_t> units, bool may_grow) {
    may_grow_ = may_grow;
    parts_.clear();
    end_ = 0;
    base_of_unit_ = {};
    missing_.clear();
    table_of_key_.clear();
    for (const uint32_t unit : units) add(unit);
}

void UnitGroup::add(uint32_t unit) {
    const UnitHeader& header = directory_[unit];
    if (header.size > UINT32_MAX - end_) {
        fail(header.describe(0), "the units that refer to each other pass the limit of 4 GiB");
    }
    const auto [table, is_new] = table_of_key_.try_emplace(
        {header.file, header.abbrev_offset, std::bit_cast<uint32_t>(header.encoding)});
    if (is_new) {
        if (tables_.size() < table_of_key_.size()) tables_.emplace_back();
        AbbreviationTable& unused = tables_[table_of_key_.size() - 1];
        unused.load(header);
        table->second = &unused;
    }
    parts_.push_back({unit, end_, UnitReader(header, *table->second, directory_.supplement())});
    base_of_unit_.emplace(unit, end_);
    end_ += header.size;
}

const UnitGroup::Part& UnitGroup::part_at(Position position) const {
    if (parts_.size() == 1) return parts_.front();
    return *(std::ranges::upper_bound(parts_, position, {}, &Part::base) - 1);
}

Position UnitGroup::far_target(const Part& part, ValueClass value_class, uint64_t value) {
    const UnitHeader& from = part.reader.header();
    EntryAddress target{part.index, value};
    switch (value_class) {
        case ValueClass::UnitReference:
            break;
        case ValueClass::SectionReference:
            target = directory_.find_in_section(from, value);
            break;
        case ValueClass::SupplementReference:
            target = directory_.find_in_supplement(from, value);
            break;
        case ValueClass::SignatureReference:
            target = directory_.find_by_signature(from, value);
            break;
        default:
            fail(from.describe(0), "corrupt: an attribute in this unit should be a reference, and is not");
    }
    const UnitHeader& to = directory_[target.unit];
    if (target.offset < to.header_size || target.offset >= to.size) {
        fail(to.describe(0), "corrupt: a reference to offset {:#x} lies outside this unit", target.offset);
    }
    if (!base_of_unit_.contains(target.unit)) {
        if (!may_grow_) {
            if (missing_.empty() || missing_.back() != target.unit) missing_.push_back(target.unit);
            return 0;
        }
        add(target.unit);
    }
    return base_of_unit_[target.unit] + static_cast<Position>(target.offset);
}

}  // namespace symtype::dwarf
