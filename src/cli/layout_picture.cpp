#include "cli/layout_picture.h"

#include <algorithm>
#include <map>

namespace symtype::cli {
namespace {

constexpr uint64_t kRowBytes = 64;

/// By the byte at which it starts, what each run of bytes is drawn with. The last marks the end.
std::map<uint64_t, char> runs_of(const Layout& layout) {
    std::vector<std::pair<uint64_t, uint64_t>> members;
    for (const LayoutRow& row : layout.rows) {
        if (row.role == LayoutRow::Role::Member && !row.expanded && row.field.bit_size != 0)
            members.emplace_back(row.field.bit_offset / 8,
                                 std::min((row.field.bit_end() + 7) / 8, layout.size));
    }
    std::ranges::sort(members);
    std::map<uint64_t, char> runs = {{0, '.'}};
    uint64_t covered = 0;
    char letter = '=';
    for (const auto& [start, end] : members) {
        if (end <= std::max(covered, start)) continue;
        letter = letter == '#' ? '=' : '#';
        runs[std::max(start, covered)] = letter;
        runs[covered = end] = '.';
    }
    runs[layout.size] = '\0';
    return runs;
}

}  // namespace

void draw_layout(const Layout& layout, const Palette& colours, TextOutput& out) {
    const std::map<uint64_t, char> runs = runs_of(layout);
    out << '\n';
    for (uint64_t row = 0; row < layout.size; row += kRowBytes) {
        out.print("{:>8}  ", row);
        const auto run_after = [&](uint64_t byte) { return runs.upper_bound(byte); };
        for (uint64_t byte = row; byte < std::min(row + kRowBytes, layout.size); ++byte) {
            const char letter = std::prev(run_after(byte))->second;
            if (byte != row && byte % 8 == 0) out << ' ';
            out << (letter == '.' ? colours.warning : "") << letter << (letter == '.' ? colours.plain : "");
        }
        if (const uint64_t alike = (run_after(row)->first - row) / kRowBytes; alike > 1) {
            out << colours.faint << "  x" << alike << colours.plain;
            row += (alike - 1) * kRowBytes;
        }
        out << '\n';
    }
    out << colours.faint << "          # and = members, . unused bytes" << colours.plain << '\n';
}

}  // namespace symtype::cli
