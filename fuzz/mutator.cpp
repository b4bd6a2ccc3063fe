#include "mutator.h"

#include <algorithm>
#include <array>
#include <random>

#include "object/elf_file.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace symtype::fuzz {
namespace {

using Region = std::span<uint8_t>;

/// The target's sections, and if it takes any, the headers too. Only the whole file, if that is not ELF.
std::vector<Region> regions_of(const Target& target, Region file) {
    std::vector<Region> regions;
    const auto add = [&](uint64_t offset, uint64_t size) {
        if (size != 0 && fits(offset, size, file.size())) regions.push_back(file.subspan(offset, size));
    };
    try {
        const object::ElfFile elf(Blob::copy_of({}, file));
        const size_t stride = elf.encoding().section_size();
        for (const object::Section& section : elf.sections()) {
            const auto is_in_name = [&](std::string_view part) {
                return section.name.find(part) != std::string_view::npos;
            };
            if (target.sections.empty()) add(elf.header().sections_offset + section.index * stride, stride);
            if (!target.sections.empty() && std::ranges::none_of(target.sections, is_in_name)) continue;
            add(section.offset, section.size);
            if (section.type != SHT_RELA && section.type != SHT_STRTAB) add(section.offset, section.size);
        }
    } catch (const Error&) {
        return {file};
    }
    return regions.empty() ? std::vector{file} : regions;
}

/// Puts a small number, a limit, or something close to another word into an aligned word.
void change_word(Region region, std::minstd_rand& random) {
    const size_t width = size_t{1} << random() % 4;
    if (region.size() < width) return;
    const ByteOrder order = random() % 4 == 0 ? ByteOrder::Big : ByteOrder::Little;
    const auto any_word = [&] { return &region[random() % (region.size() / width) * width]; };
    uint8_t* word = any_word();
    const uint64_t nudge = random() % 9 - 4;
    const std::array<uint64_t, 5> values = {
        random() % 64, load_sized(any_word(), width, order), load_sized(word, width, order) + nudge,
        (uint64_t{1} << random() % (8 * width)), (uint64_t{1} << (8 * width - 1) << random() % 2) + nudge};
    store_sized(word, width, values[random() % values.size()], order);
}

}  // namespace

size_t mutate(const Target& target, std::span<uint8_t> room, size_t size, unsigned seed) {
    constexpr size_t kShort = 200;
    std::minstd_rand random(seed);
    if (size < kShort || random() % 12 == 0) return LLVMFuzzerMutate(room.data(), size, room.size());
    const std::vector<Region> regions = regions_of(target, room.first(size));
    Region region = regions[random() % regions.size()];
    if (random() % 2 == 0) {
        change_word(region, random);
    } else {
        if (random() % 4 != 0) region = region.subspan(random() % region.size());
        region = region.first(std::min(region.size(), size_t{8} << random() % 10));
        LLVMFuzzerMutate(region.data(), region.size(), region.size());
    }
    return size;
}

}  // namespace symtype::fuzz
