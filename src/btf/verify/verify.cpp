#include "btf/verify/verify.h"

#include <algorithm>

#include "btf/verify/checks.h"
#include "support/cursor.h"

namespace symtype::btf {
namespace {

constexpr uint64_t kMaxLoadedSize = 16 << 20;
constexpr uint32_t kMaxId = 0xfffff;
constexpr uint32_t kMaxStringOffset = 0xffffff;

void check_header(Verification& check, const Blob& blob) {
    struct Part {
        std::string_view name;
        uint32_t offset;
        uint32_t size;
    };
    Cursor cursor(blob, check.file.order(), 4);
    const uint32_t header_size = cursor.u32();
    std::vector<Part> parts = {{"types", cursor.u32(), cursor.u32()},
                               {"strings", cursor.u32(), cursor.u32()}};
    const bool long_header = header_size >= kLayoutHeaderSize;
    if (long_header) {
        const Part layout{"kind layouts", cursor.u32(), cursor.u32()};
        if (layout.size != 0) parts.push_back(layout);
        if (layout.size != 0 && (layout.offset | layout.size) % 4 != 0)
            check.report(0, "the offset or length of the kind layouts is no multiple of 4");
        if (std::ranges::any_of(cursor.take(header_size - kLayoutHeaderSize),
                                [](uint8_t byte) { return byte != 0; }))
            check.report(0,
                         "the header has {} bytes, and those after the {} that the kernel knows are not zero",
                         header_size, kLayoutHeaderSize);
    }
    const Part types = parts[0];
    const Part strings = parts[1];
    if (types.offset % 4 != 0)
        check.report(0, "the offset of the types, {}, is no multiple of 4", types.offset);
    if (types.size == 0 && !check.file.base()) check.report(0, "there are no types");
    if (strings.size > kMaxStringOffset + 1)
        check.report(0, "the strings have {} bytes; the limit is 16 MiB", strings.size);
    if (!long_header && strings.offset < types.offset) check.report(0, "the strings must come last");

    std::ranges::sort(parts, {}, [](const Part& part) { return std::pair(part.offset, part.size); });
    uint64_t end = 0;
    for (const Part& part : parts) {
        if (part.offset > end)
            check.report(0, "{} unused bytes come before the {}", part.offset - end, part.name);
        if (part.offset < end) check.report(0, "the {} overlap what comes before them", part.name);
        end = std::max(end, uint64_t{part.offset} + part.size);
    }
    if (header_size + end != blob.size())
        check.report(0, "{} bytes follow the end of the BTF", blob.size() - header_size - end);
    if (check.rules != Rules::Kernel && blob.size() > kMaxLoadedSize)
        check.report(0, "it has {} bytes; the kernel loads at most 16 MiB", blob.size());
    if (check.file.end_id() - 1 > kMaxId)
        check.report(0, "it has {} types; the limit is {}", check.file.end_id() - 1, kMaxId);
}

}  // namespace

std::vector<Problem> verify(const File& file, const Blob& blob, Rules rules, uint8_t pointer_size) {
    Verification check{file, rules, pointer_size, {}};
    check_header(check, blob);
    const size_t in_header = check.problems.size();
    check_records(check);
    if (check.problems.size() == in_header) check_relations(check);
    std::ranges::stable_sort(check.problems, {}, &Problem::type);
    for (Problem& problem : check.problems) {
        if (problem.type == 0) continue;
        const Record record = file.record(problem.type);
        const bool named = record.name() != 0 && record.name() < file.end_string();
        problem.text =
            fmt::format("[{}] {} '{}': {}", problem.type, record.layout().name,
                        named ? file.string(record.name()).substr(0, kNameLimit) : "(anon)", problem.text);
    }
    return std::move(check.problems);
}

}  // namespace symtype::btf
