// SFrame has a header, an index of functions, and for each function rows ("FREs") of a few numbers that give
// the CFA, the return address and the frame pointer. Version 3 adds "flexible" functions, whose rows name a
// register for each number.

#include "unwind/sframe_writer.h"

#include <algorithm>

namespace symtype::unwind {
namespace {

using code::Architecture;
using code::Frame;
using code::Location;

constexpr uint16_t kMagic = 0xdee2;
constexpr uint8_t kStartIsRelativeToField = 4;
constexpr size_t kHeaderSize = 28;
enum Abi : uint8_t { AArch64Big = 1, AArch64Little, Amd64 };

using Words = std::vector<int32_t>;

bool is_default_link(const Location* link, const Architecture& architecture) {
    if (link == nullptr) return !architecture.is_x86();
    return architecture.is_x86() && link->kind == Location::Kind::AtCfa && link->offset == -8;
}

std::optional<Words> plain_words(const Frame& frame, const Architecture& architecture) {
    if (frame.cfa.indirect ||
        (frame.cfa.base != architecture.stack_pointer && frame.cfa.base != architecture.frame_pointer))
        return std::nullopt;
    Words words = {frame.cfa.offset};
    const Location* link = frame.find(architecture.return_address);
    if (!is_default_link(link, architecture)) {
        if (architecture.is_x86() || link->kind != Location::Kind::AtCfa) return std::nullopt;
        words.push_back(link->offset);
    }
    const Location* pointer = frame.find(architecture.frame_pointer);
    // A private subroutine may use a frame pointer that its caller saved.
    if (pointer == nullptr || pointer->kind == Location::Kind::Lost) return words;
    if (pointer->kind != Location::Kind::AtCfa || (!architecture.is_x86() && link == nullptr))
        return std::nullopt;
    words.push_back(pointer->offset);
    return words;
}

std::optional<Words> flexible_words(const Frame& frame, const Architecture& architecture) {
    Words words;
    const auto add = [&](code::Register base, bool loads, int32_t offset) {
        const unsigned from = base == code::kNoRegister ? 0 : Architecture::dwarf_number(base) << 3 | 1;
        words.insert(words.end(), {static_cast<int32_t>(from | (loads ? 2 : 0)), offset});
    };
    const auto add_location = [&](const Location& location) {
        add(location.base, location.kind != Location::Kind::InRegister, location.offset);
    };
    const Location* link = frame.find(architecture.return_address);
    if (frame.cfa.addend != 0 || (link != nullptr && link->kind == Location::Kind::Lost)) return std::nullopt;
    add(frame.cfa.base, frame.cfa.indirect, frame.cfa.offset);
    if (link != nullptr && !is_default_link(link, architecture)) add_location(*link);
    const Location* pointer = frame.find(architecture.frame_pointer);
    if (pointer == nullptr || pointer->kind == Location::Kind::Lost) return words;
    if (words.size() == 2) words.push_back(0);
    add_location(*pointer);
    return words;
}

/// 0, 1 or 2, for numbers of 1, 2 or 4 bytes.
unsigned size_code(int64_t magnitude) { return magnitude <= INT8_MAX ? 0 : magnitude <= INT16_MAX ? 1 : 2; }

struct Function {
    std::vector<uint8_t> rows;
    uint32_t count = 0;
    uint8_t info = 0;
    bool is_flexible = false;
};

std::optional<Function> encode(const Run& run, const code::Image& image, unsigned version, bool is_flexible) {
    const Architecture& architecture = image.architecture();
    const ByteOrder order = image.elf().order();
    const unsigned address_code = size_code(static_cast<int64_t>(run.range().size() / 2));
    Function function{.info = static_cast<uint8_t>(address_code), .is_flexible = is_flexible};
    std::vector<uint8_t> previous;
    for (const Row& row : run.rows) {
        const Frame& frame = row.frame;
        if (frame.outermost && version < 3) return std::nullopt;
        const auto words = frame.outermost ? Words()
                           : is_flexible   ? flexible_words(frame, architecture)
                                           : plain_words(frame, architecture);
        if (!words) return std::nullopt;
        unsigned word_code = 0;
        for (const int32_t word : *words) word_code = std::max(word_code, size_code(word < 0 ? ~word : word));
        const bool from_sp = !is_flexible && frame.cfa.base == architecture.stack_pointer;
        std::vector<uint8_t> body = {static_cast<uint8_t>(
            (from_sp ? 1 : 0) | words->size() << 1 | word_code << 5 | (frame.signing_key != 0 ? 0x80 : 0))};
        for (const int32_t word : *words)
            append_sized(body, 1U << word_code, static_cast<uint64_t>(word), order);
        if (frame.signing_key == 2) function.info |= 0x20;
        if (body == previous) continue;
        append_sized(function.rows, 1U << address_code, row.range.start - run.range().start, order);
        function.rows.insert(function.rows.end(), body.begin(), body.end());
        ++function.count;
        previous = std::move(body);
    }
    return version >= 3 && function.count > UINT16_MAX ? std::nullopt : std::optional(std::move(function));
}

}  // namespace

SectionDraft draft_sframe(const code::Image& image, const UnwindTable& table, unsigned version) {
    SectionDraft draft;
    const object::Encoding encoding = image.elf().encoding();
    std::vector<uint8_t> index;
    std::vector<uint8_t> rows;
    uint32_t row_count = 0;
    for (const Run& run : table.runs) {
        std::optional<Function> function = encode(run, image, version, false);
        if (!function && version >= 3) function = encode(run, image, version, true);
        if (!function) {
            draft.omissions.push_back(
                {run.range().start, fmt::format("SFrame version {} cannot describe its frame", version)});
            continue;
        }
        const uint8_t width = version >= 3 ? 8 : 4;
        draft.references.push_back({kHeaderSize + index.size(), run.range().start, width});
        index.resize(index.size() + width);
        object::FieldWriter entry{index, encoding};
        entry.fixed(static_cast<uint32_t>(run.range().size()), static_cast<uint32_t>(rows.size()));
        if (version >= 3) {
            object::FieldWriter{rows, encoding}.fixed(static_cast<uint16_t>(function->count), function->info,
                                                      uint8_t{function->is_flexible}, uint8_t{0});
        } else {
            entry.fixed(function->count, function->info, uint8_t{0}, uint16_t{0});
        }
        rows.insert(rows.end(), function->rows.begin(), function->rows.end());
        row_count += function->count;
    }
    const bool is_x86 = image.architecture().is_x86();
    const uint8_t abi = is_x86 ? Amd64 : encoding.order == ByteOrder::Big ? AArch64Big : AArch64Little;
    object::FieldWriter header{draft.bytes, encoding};
    header.fixed(kMagic, static_cast<uint8_t>(version), kStartIsRelativeToField, abi, uint8_t{0},
                 static_cast<uint8_t>(is_x86 ? -8 : 0), uint8_t{0});
    header.fixed(static_cast<uint32_t>(draft.references.size()), row_count,
                 static_cast<uint32_t>(rows.size()), uint32_t{0}, static_cast<uint32_t>(index.size()));
    draft.bytes.insert(draft.bytes.end(), index.begin(), index.end());
    draft.bytes.insert(draft.bytes.end(), rows.begin(), rows.end());
    draft.changes_anything = !draft.references.empty();
    return draft;
}

}  // namespace symtype::unwind
