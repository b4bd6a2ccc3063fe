#include "dwarf/unit_filter.h"

#include <algorithm>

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

UnitFilter UnitFilter::for_addresses(std::vector<uint64_t> addresses) {
    UnitFilter filter;
    filter.numbers_ = std::move(addresses);
    return filter;
}

std::optional<UnitFilter> UnitFilter::for_name(const DebugFile& file, std::string_view name) {
    UnitFilter filter;
    filter.strings_file_ = &file;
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

bool UnitFilter::passes(const UnitReader& unit) const {
    return strings_file_ != nullptr ? has_name(unit) : has_address(unit);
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
    if (unit.header().file != strings_file_) return true;
    if (const Blob& indices = strings_file_->section(SectionId::StrOffsets); unit.bases().str_offsets != 0) {
        const auto table = part_of(indices, unit.bases().str_offsets, encoding);
        if (!table || has_offset(*table)) return true;
    }
    return has_offset(own_bytes(unit)) || holds(own_bytes(unit), inline_name_);
}

}  // namespace symtype::dwarf
