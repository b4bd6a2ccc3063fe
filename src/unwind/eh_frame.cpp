#include "unwind/eh_frame.h"

#include <algorithm>

#include "unwind/cfi_format.h"

namespace symtype::unwind {
namespace {

uint64_t read_number(Cursor& cursor, uint8_t encoding) {
    switch (encoding & 0x0f) {
        case DW_EH_PE_absptr:
        case DW_EH_PE_udata8:
        case DW_EH_PE_sdata8:
            return cursor.u64();
        case DW_EH_PE_uleb128:
            return cursor.uleb();
        case DW_EH_PE_sleb128:
            return static_cast<uint64_t>(cursor.sleb());
        case DW_EH_PE_udata2:
            return cursor.u16();
        case DW_EH_PE_udata4:
            return cursor.u32();
        case DW_EH_PE_sdata2:
            return static_cast<uint64_t>(sign_extend(cursor.u16(), 16));
        case DW_EH_PE_sdata4:
            return static_cast<uint64_t>(sign_extend(cursor.u32(), 32));
        default:
            cursor.fail("unknown pointer encoding {:#x}", encoding);
    }
}

uint64_t start_of(const Fde& fde) { return fde.range.start; }

}  // namespace

uint64_t read_pointer(Cursor& cursor, uint8_t encoding, uint64_t base) {
    const uint64_t place = base + cursor.offset();
    const uint64_t number = read_number(cursor, encoding);
    return number != 0 && (encoding & 0x70) == DW_EH_PE_pcrel ? place + number : number;
}

EhFrame::EhFrame(const code::Image& image) : image_(&image), section_(image.elf().find_section(".eh_frame")) {
    if (section_ == nullptr) return;
    contents_ = image.contents(*section_);
    for (Cursor cursor(contents_, image.elf().order()); !cursor.done(); end_offset_ = cursor.offset()) {
        const uint64_t offset = cursor.offset();
        const uint32_t length = cursor.u32();
        if (length == 0 &&
            std::ranges::all_of(contents_.bytes().subspan(offset), [](uint8_t byte) { return byte == 0; }))
            break;
        if (length == 0) continue;
        Cursor body = cursor.split(length);
        const uint32_t distance = body.u32();
        distance == 0 ? read_cie(offset, body) : read_fde(offset, offset + 4 - distance, body);
    }
    std::ranges::stable_sort(fdes_, {}, start_of);
}

void EhFrame::read_cie(uint64_t offset, Cursor body) {
    Cie cie{.offset = offset};
    const uint8_t version = body.u8();
    if (version != 1 && version != 3 && version != 4) body.fail("unknown version {} of a CIE", version);
    const std::string_view augmentation = body.c_string();
    if (version == 4) body.skip(2);
    cie.code_alignment = body.uleb();
    cie.data_alignment = body.sleb();
    cie.return_column = version == 1 ? body.u8() : body.uleb();
    cie.has_augmentation_data = augmentation.starts_with('z');
    if (!cie.has_augmentation_data && !augmentation.empty())
        body.fail("unknown augmentation '{}' of a CIE", augmentation);
    Cursor data = body.split(cie.has_augmentation_data ? body.uleb() : 0);
    for (const char letter : augmentation) {
        if (letter == 'R') cie.pointer_encoding = data.u8();
        if (letter == 'L') cie.lsda_encoding = data.u8();
        if (letter == 'P') read_number(data, data.u8());
        if (letter == 'S') cie.is_signal_frame = true;
        if (letter == 'B') cie.uses_b_key = true;
    }
    // They run again for each FDE. Real ones take tens of bytes.
    constexpr size_t kLongestProgram = 1024;
    if (body.remaining() > kLongestProgram)
        body.fail("the CIE's instructions are longer than the limit of {} bytes", kLongestProgram + 0);
    cie.program = body.take(body.remaining());
    cies_.push_back(cie);
}

void EhFrame::read_fde(uint64_t offset, uint64_t cie_offset, Cursor body) {
    const auto cie = std::ranges::lower_bound(cies_, cie_offset, {}, &Cie::offset);
    if (cie == cies_.end() || cie->offset != cie_offset) body.fail("the FDE refers to no CIE");
    Fde fde{.offset = offset, .cie = static_cast<uint32_t>(cie - cies_.begin())};
    fde.range.start = read_pointer(body, cie->pointer_encoding, section_->address);
    fde.range.end = fde.range.start + std::min(read_number(body, cie->pointer_encoding), ~fde.range.start);
    Cursor data = body.split(cie->has_augmentation_data ? body.uleb() : 0);
    if (cie->lsda_encoding != DW_EH_PE_omit && !data.done())
        fde.lsda = read_pointer(data, cie->lsda_encoding, section_->address);
    fde.program = body.take(body.remaining());
    if (fde.range.size() != 0) fdes_.push_back(fde);
}

const Fde* EhFrame::find(uint64_t address) const {
    const auto after = std::ranges::upper_bound(fdes_, address, {}, start_of);
    return after != fdes_.begin() && after[-1].range.contains(address) ? &after[-1] : nullptr;
}

std::span<const Fde> EhFrame::overlapping(code::Range range) const {
    auto first = std::ranges::upper_bound(fdes_, range.start, {}, start_of);
    if (first != fdes_.begin() && first[-1].range.contains(range.start)) --first;
    return {first, std::ranges::lower_bound(first, fdes_.end(), range.end, {}, start_of)};
}

}  // namespace symtype::unwind
