#pragma once

#include <map>

#include "dwarf/unit_directory.h"
#include "dwarf/unit_reader.h"

namespace symtype::dwarf {

/// An entry's place in a group: its offset in its unit, plus the sizes of the units before. Zero is nowhere.
using Position = uint32_t;

/// Units that are read as one, because they refer to each other: with LTO, dwz or type units.
/// Most groups have a single unit. A worker reuses one group, and so its memory.
class UnitGroup {
public:
    struct Part {
        uint32_t index;  ///< In the directory.
        Position base;
        UnitReader reader;
    };

    explicit UnitGroup(const UnitDirectory& directory) : directory_(directory) {}

    /// Starts over. If `may_grow`, a unit that is referred to joins the group; otherwise it is only noted.
    void reset(std::span<const uint32_t> units, bool may_grow);

    [[nodiscard]] size_t size() const { return parts_.size(); }
    const Part& operator[](size_t index) const { return parts_[index]; }
    /// One past the last position.
    [[nodiscard]] Position end() const { return end_; }
    [[nodiscard]] const Part& part_at(Position position) const;
    /// The units that were referred to but could not join.
    [[nodiscard]] const std::vector<uint32_t>& missing() const { return missing_; }

    /// Where a field of an entry of `part` refers to. Zero if it is absent, or in a missing unit.
    Position target_of(const Part& part, const Die& die, Field field) {
        const uint64_t offset = die[field];
        if (die.class_of(field) == ValueClass::UnitReference && offset - 1 < part.reader.header().size - 1)
            [[likely]] {
            return part.base + static_cast<Position>(offset);
        }
        return die.has(field) ? far_target(part, die.class_of(field), offset) : 0;
    }

    /// Names a position, for errors.
    [[nodiscard]] std::string describe(Position position) const {
        const Part& part = part_at(position);
        return part.reader.header().describe(position - part.base);
    }

private:
    void add(uint32_t unit);
    Position far_target(const Part& part, ValueClass value_class, uint64_t value);

    const UnitDirectory& directory_;
    bool may_grow_ = false;
    std::deque<Part> parts_;
    Position end_ = 0;
    boost::unordered_flat_map<uint32_t, Position> base_of_unit_;
    std::vector<uint32_t> missing_;

    std::deque<AbbreviationTable> tables_;
    /// Those in use, by file, offset and encoding: thousands of type units may share one.
    std::map<std::tuple<const DebugFile*, uint64_t, uint32_t>, const AbbreviationTable*> table_of_key_;
};

}  // namespace symtype::dwarf
