#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "dwarf/unit_header.h"

namespace symtype::dwarf {

/// An entry, by its unit's index in the directory and its offset there.
struct EntryAddress {
    uint32_t unit;
    uint64_t offset;
};

/// All the units that make up one program's DWARF: of its own file, of a supplement, and of split files.
class UnitDirectory {
public:
    struct Range {
        uint32_t first = 0;
        uint32_t end = 0;
    };

    /// Appends a file's units. Not while other threads read.
    Range add(std::shared_ptr<const DebugFile> file, unsigned workers);
    /// The same for the file that references of ValueClass::SupplementReference lead to.
    Range add_supplement(std::shared_ptr<const DebugFile> file, unsigned workers);

    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(units_.size()); }
    const UnitHeader& operator[](uint32_t index) const { return units_[index]; }
    UnitHeader& operator[](uint32_t index) { return units_[index]; }
    /// Null if there is none.
    [[nodiscard]] const DebugFile* supplement() const { return supplement_; }

    // Each of these throws if the reference leads nowhere.
    [[nodiscard]] EntryAddress find_in_section(const UnitHeader& from, uint64_t offset) const;
    [[nodiscard]] EntryAddress find_in_supplement(const UnitHeader& from, uint64_t offset) const;
    [[nodiscard]] EntryAddress find_by_signature(const UnitHeader& from, uint64_t signature) const;

private:
    struct FileUnits {
        std::shared_ptr<const DebugFile> file;
        std::vector<DebugFile::UnitSection> sections;
    };

    [[nodiscard]] EntryAddress find_at(const UnitHeader& from, const DebugFile* file, uint64_t offset) const;

    std::deque<FileUnits> files_;
    std::vector<UnitHeader> units_;
    const DebugFile* supplement_ = nullptr;
    /// For each file, the units of the section that offsets count in.
    boost::unordered_flat_map<const DebugFile*, Range> main_sections_;
    boost::unordered_flat_map<std::pair<const DebugFile*, uint64_t>, uint32_t> type_units_;
};

}  // namespace symtype::dwarf
