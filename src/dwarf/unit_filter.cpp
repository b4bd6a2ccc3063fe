#include "dwarf/unit_filter.h"

#include <algorithm>

#include "dwarf/address_ranges.h"
#include "support/string_scan.h"

namespace symtype::dwarf {
namespace {

/// More searches than this take about as long as a scan.
constexpr size_t kMostOffsets = 10;

bool holds(Bytes bytes, std::string_view needle) {
    return find_bytes(as_text(bytes), needle) != std::string_view::npos;
}

bool holds_any(Bytes bytes, std::span<const uint64_t> numbers, size_t width, ByteOrder order) {
    return std::ranges::any_of(numbers, [&](uint64_t number) {
        std::vector<uint8_t> needle;
        append_sized(needle, width, number, order);
        return holds(bytes, as_text(needle));
    });
}

/// A unit's part of .debug_addr or .debug_str_offsets. Before DWARF 5 its end is not stated.
std::optional<Bytes> part_of(const Blob& table, uint64_t base, Encoding encoding) {
    const uint64_t header_size = encoding.offset_size + 4U;  // the length, a version and two more bytes
    if (encoding.version < 5 || base < header_size || base > table.size()) return std::nullopt;
    const uint64_t length = Cursor(table, encoding.order, base - header_size).sized(encoding.offset_size);
    return table.bytes().subspan(base, std::min<uint64_t>(length, table.size() - base));
}

Bytes own_bytes(const UnitReader& unit) { return {unit.header().data(), unit.header().size}; }

}  // namespace

UnitFilter UnitFilter::for_addresses(const DebugFile& file, std::vector<uint64_t> addresses) {
    UnitFilter filter;
    filter.file_ = &file;
    const std::multimap<uint64_t, uint64_t> listed = find_units_of(file, addresses);
    if (std::ranges::all_of(addresses, [&](uint64_t address) { return listed.contains(address); })) {
        for (const auto& [address, unit] : listed) filter.listed_units_.insert(unit);
    }
    filter.numbers_ = std::move(addresses);
    return filter;
}

std::optional<UnitFilter> UnitFilter::for_name(const DebugFile& file, std::string_view name) {
    UnitFilter filter;
    filter.file_ = &file;
    // The entry's own name is what follows one of the scopes. A linker may store it as another's tail.
    for (;; name.remove_prefix(name.find("::") + 2)) {
        filter.inline_name_ = std::string(name) + '\0';
        for (const SectionId id : {SectionId::Str, SectionId::LineStr}) {
            const std::string_view strings = as_text(file.section(id).bytes());
            for (size_t at = 0; (at = find_bytes(strings, filter.inline_name_, at)) != std::string_view::npos;
                 ++at) {
                if (filter.numbers_.size() == kMostOffsets) return std::nullopt;
                filter.numbers_.push_back(at);
            }
        }
        if (name.find("::") == std::string_view::npos) return filter;
    }
}

bool UnitFilter::passes(const UnitHeader& unit, AbbreviationTable& scratch,
                        const DebugFile* supplement) const {
    if (!listed_units_.empty() && unit.file == file_) return listed_units_.contains(unit.offset);
    scratch.load_root(unit);
    const UnitReader root(unit, scratch, supplement);
    return root.split_link() || (inline_name_.empty() ? has_address(root) : has_name(root));
}

bool UnitFilter::has_address(const UnitReader& unit) const {
    const Encoding encoding = unit.encoding();
    const auto table = part_of(unit.linked_file().section(SectionId::Addr), unit.bases().addr, encoding);
    return holds_any(table.value_or(own_bytes(unit)), numbers_, encoding.address_size, encoding.order);
}

bool UnitFilter::has_name(const UnitReader& unit) const {
    const Encoding encoding = unit.encoding();
    const auto has_offset = [&](Bytes bytes) {
        return holds_any(bytes, numbers_, encoding.offset_size, encoding.order);
    };
    if (unit.header().file != file_) return true;
    if (const uint64_t base = unit.bases().str_offsets; base != 0) {
        const auto table = part_of(file_->section(SectionId::StrOffsets), base, encoding);
        if (!table || has_offset(*table)) return true;
    }
    return has_offset(own_bytes(unit)) || holds(own_bytes(unit), inline_name_);
}

}  // namespace symtype::dwarf
