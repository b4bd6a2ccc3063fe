#include "dwarf/split_units.h"

#include <filesystem>

#include "support/decompress.h"

namespace symtype::dwarf {
namespace {

namespace fs = std::filesystem;

/// The DW_SECT_ numbers. In the GNU extension for DWARF 4, 2 is .debug_types, 5 .debug_loc and 8 macros.
enum Column : uint8_t {
    Info = 1,
    Types = 2,
    Abbrev = 3,
    Locations = 5,
    StrOffsets = 6,
    Ranges = 8,
    ColumnEnd
};

/// Gives a package's units their shares of its other sections (DWARF 5, section 7.3.5.3).
void apply_package_index(const DebugFile& package, SectionId index_section, UnitDirectory& directory,
                         UnitDirectory::Range units) {
    const Blob& index = package.section(index_section);
    if (index.empty()) return;
    Cursor cursor(index, package.order(), 4);
    const uint64_t column_count = cursor.u32();
    const uint32_t row_count = cursor.u32();
    cursor.skip(uint64_t{cursor.u32()} * 12);  // the hash table: units are found by their offsets instead
    const Cursor column_names = cursor.split(column_count * 4);

    using Row = std::array<uint32_t, ColumnEnd>;
    boost::unordered_flat_map<uint64_t, Row> by_offset;
    for (uint32_t i = 0; i < row_count && column_count != 0; ++i) {
        Row row{};
        for (Cursor names = column_names; !names.done();) {
            const uint32_t column = names.u32();
            row[column < ColumnEnd ? column : 0] = cursor.u32();
        }
        by_offset[uint64_t{row[Info]} + row[Types]] = row;
    }
    for (uint32_t i = units.first; i < units.end; ++i) {
        UnitHeader& unit = directory[i];
        if (unit.is_type_unit() != (index_section == SectionId::TuIndex)) continue;
        const auto found = by_offset.find(unit.offset);
        if (found == by_offset.end()) fail(unit.describe(0), "corrupt: the package's index lacks this unit");
        const Row& row = found->second;
        unit.abbrev_offset += row[Abbrev];
        unit.inherited.str_offsets = row[StrOffsets];
        unit.inherited.loclists = row[Locations];
        if (unit.encoding.version >= 5) unit.inherited.rnglists = row[Ranges];
    }
}

bool is_file(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

class SplitLoader {
public:
    SplitLoader(UnitDirectory& directory, const std::string& program_path)
        : directory_(directory), program_path_(program_path) {}

    void load(std::shared_ptr<const object::ElfFile> elf) {
        const UnitDirectory::Range units = add_split_file(directory_, std::move(elf));
        AbbreviationTable abbreviations;
        for (uint32_t index = units.first; index < units.end; ++index) {
            const UnitHeader& unit = directory_[index];
            if (unit.is_type_unit()) {
                type_units_.push_back(index);
            } else if (unit.encoding.version >= 5) {
                by_id_[unit.id] = index;
            } else {
                abbreviations.load(unit);
                by_id_[UnitReader(unit, abbreviations, nullptr).id()] = index;
            }
        }
    }

    void load(const fs::path& path) {
        load(std::make_shared<const object::ElfFile>(decompress_if_packed(Blob::open(path))));
    }

    uint32_t attach(const Skeleton& skeleton) {
        const SplitLink& link = skeleton.link;
        const fs::path beside = fs::path(program_path_).parent_path();
        const fs::path stated = fs::path(link.folder) / link.name;
        fs::path rejected;
        for (const fs::path& path :
             {stated, beside / stated, beside / link.name, beside / stated.filename()}) {
            if (by_id_.contains(link.id)) break;
            if (!is_file(path)) continue;
            const size_t earlier_type_units = type_units_.size();
            load(path);
            if (by_id_.contains(link.id)) break;
            type_units_.resize(earlier_type_units);
            rejected = path;
        }
        const auto found = by_id_.find(link.id);
        if (found == by_id_.end()) {
            const std::string place = directory_[skeleton.unit].describe(0);
            if (!rejected.empty())
                fail(place, "its split DWARF, {}, is from another build", rejected.string());
            fail(place, "its split DWARF, {}, was not found, nor {}.dwp", stated.string(), program_path_);
        }
        UnitHeader& unit = directory_[found->second];
        unit.skeleton_file = directory_[skeleton.unit].file;
        unit.inherited.addr = link.bases.addr;
        unit.inherited.low_pc = link.bases.low_pc;
        if (unit.encoding.version < 5) unit.inherited.rnglists = link.bases.rnglists;
        return found->second;
    }

    [[nodiscard]] const std::vector<uint32_t>& type_units() const { return type_units_; }

private:
    UnitDirectory& directory_;
    const std::string& program_path_;
    boost::unordered_flat_map<uint64_t, uint32_t> by_id_;
    std::vector<uint32_t> type_units_;
};

}  // namespace

UnitDirectory::Range add_split_file(UnitDirectory& directory, std::shared_ptr<const object::ElfFile> elf) {
    const auto file = std::make_shared<const DebugFile>(std::move(elf), true);
    const UnitDirectory::Range units = directory.add(file, 1);
    apply_package_index(*file, SectionId::CuIndex, directory, units);
    apply_package_index(*file, SectionId::TuIndex, directory, units);
    return units;
}

std::vector<uint32_t> add_split_units(UnitDirectory& directory, std::span<const Skeleton> skeletons,
                                      const std::string& program_path) {
    SplitLoader loader(directory, program_path);
    loader.load(directory[skeletons.front().unit].file->shared_elf());
    if (const fs::path package = program_path + ".dwp"; is_file(package)) loader.load(package);
    std::vector<uint32_t> units;
    for (const Skeleton& skeleton : skeletons) units.push_back(loader.attach(skeleton));
    units.insert(units.end(), loader.type_units().begin(), loader.type_units().end());
    return units;
}

}  // namespace symtype::dwarf
