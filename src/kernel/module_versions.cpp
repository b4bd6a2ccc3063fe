#include "kernel/module_versions.h"

#include <algorithm>

#include "support/cursor.h"

namespace symtype::kernel {
namespace {

constexpr std::string_view kBasic = "__versions";
constexpr std::string_view kExtendedCrcs = "__version_ext_crcs";
constexpr std::string_view kExtendedNames = "__version_ext_names";
constexpr size_t kCrcSize = 8;  // in __versions, where the name follows
constexpr size_t kEntrySize = kCrcSize + ModuleVersions::kLongestName + 1;

void put_section(object::ElfEditor& module, std::string_view name, std::vector<uint8_t> contents) {
    const object::Section* old = module.file().find_section(name);
    const object::Section header{.type = SHT_PROGBITS, .flags = SHF_ALLOC, .alignment = 8};
    module.set_contents(old != nullptr ? old->index : module.add_section(name, header), std::move(contents));
}

}  // namespace

ModuleVersions::ModuleVersions(const object::ElfFile& module) {
    const object::Section* basic = module.find_section(kBasic);
    const object::Section* crcs = module.find_section(kExtendedCrcs);
    const object::Section* names = module.find_section(kExtendedNames);
    is_basic_ = basic != nullptr;
    is_extended_ = crcs != nullptr && names != nullptr;
    if (is_extended_) {
        const Blob numbers = module.contents(*crcs);
        const Blob text = module.contents(*names);
        size_t at = 0;
        for (Cursor cursor(numbers, module.order()); !cursor.done(); at += entries_.back().name.size() + 1)
            entries_.push_back({std::string(text.string_at(at)), cursor.u32()});
    } else if (is_basic_) {
        const Blob table = module.contents(*basic);
        if (table.size() % kEntrySize != 0)
            fail(table.origin().describe(), "its entries are not of {} bytes each", kEntrySize);
        for (size_t at = 0; at < table.size(); at += kEntrySize) {
            entries_.push_back({std::string(table.string_at(at + kCrcSize)),
                                static_cast<uint32_t>(load<uint64_t>(table.data() + at, module.order()))});
        }
    }
}

std::optional<uint32_t> ModuleVersions::find(std::string_view name) const {
    const auto entry = std::ranges::find(entries_, name, &Entry::name);
    return entry != entries_.end() ? std::optional(entry->crc) : std::nullopt;
}

void ModuleVersions::write(std::span<const Entry> entries, object::ElfEditor& module) const {
    const ByteOrder order = module.file().order();
    std::vector<uint8_t> basic;
    std::vector<uint8_t> crcs;
    std::vector<uint8_t> names;
    for (const auto& [name, crc] : entries) {
        append_sized(crcs, 4, crc, order);
        names.insert(names.end(), name.begin(), name.end());
        names.push_back(0);
        if (name.size() > kLongestName) continue;
        append_sized(basic, kCrcSize, crc, order);
        basic.insert(basic.end(), name.begin(), name.end());
        basic.resize(align_up(basic.size() + 1, kEntrySize));
    }
    if (is_basic_) put_section(module, kBasic, std::move(basic));
    if (!is_extended_) return;
    put_section(module, kExtendedCrcs, std::move(crcs));
    put_section(module, kExtendedNames, std::move(names));
}

}  // namespace symtype::kernel
