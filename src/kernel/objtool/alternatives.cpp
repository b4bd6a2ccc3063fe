#include "kernel/objtool/passes.h"

namespace symtype::objtool {
namespace {

constexpr uint16_t kFeatureSmap = 9 * 32 + 20;
constexpr uint16_t kFeaturePopcnt = 4 * 32 + 23;

void add_detour(Analysis& analysis, Index from, Index to) {
    auto& detours = analysis.detours[from];
    detours.insert(analysis.dialect.alternatives_in_order ? detours.end() : detours.begin(), to);
    analysis.code[from].has_detours = true;
}

/// The mark leaves out the version that it is in. In older kernels it leaves out all but the site's.
bool is_ignored(const Analysis& analysis, const Line& first) {
    return first.ignores_alternatives && !analysis.dialect.alternatives_by_feature;
}

void join_group(Analysis& analysis, Index index) {
    analysis.code[index].in_group = true;
    analysis.group_numbers[index] = static_cast<uint32_t>(analysis.groups.size());
}

/// The number of the group at a site, which several replacements may share.
uint32_t add_site(Analysis& analysis, Index first, size_t length) {
    const Line& line = analysis.code[first];
    if (line.in_group) {
        const Group& known = analysis.group_of(first);
        if (known.first != first || known.frames.size() != length)
            analysis.refuse(line.place(), "alternatives of different extents overlap here");
        return known.site;
    }
    const IndexRange lines = analysis.code.within(line.place(), length);
    const auto number = static_cast<uint32_t>(analysis.groups.size());
    for (const Index index : lines) join_group(analysis, index);
    analysis.groups.push_back(
        {first, lines.back(), number, is_ignored(analysis, line), std::vector<FrameId>(length)});
    return number;
}

/// Returns its first instruction.
Index add_replacement(Analysis& analysis, uint32_t site, Location start, size_t length) {
    Listing& code = analysis.code;
    const Line original = code[analysis.groups[site].first];
    const size_t room = analysis.groups[site].frames.size();
    if (length > room) analysis.refuse(original.place(), "a replacement is longer than this site");
    const IndexRange real = code.within(start, length);
    std::vector<Index> lines(real.begin(), real.end());
    if (length < room) {
        lines.push_back(code.append(
            {.section = length == 0 ? original.section : start.section,
             .offset = static_cast<uint32_t>(length == 0 ? original.offset : start.offset + length),
             .length = static_cast<uint8_t>(room - length),
             .kind = Kind::Nop}));
    }
    for (const Index index : lines) {
        join_group(analysis, index);
        code[index].symbol = original.symbol;
        code[index].in_function = original.in_function;
    }
    analysis.groups.push_back({lines.front(), lines.back(), site, is_ignored(analysis, code[lines.front()])});
    return lines.front();
}

/// STAC and CLAC replace NOPs. A path that took one patched and the other not would seem faulty.
void choose_sides(Analysis& analysis, Line& site, Index replacement, uint16_t feature) {
    if (analysis.dialect.alternatives_by_feature) {
        if (feature == kFeatureSmap && !analysis.options.user_access) site.ignores_alternatives = true;
        if (feature == kFeaturePopcnt || (feature == kFeatureSmap && analysis.options.user_access))
            site.only_detours = true;
    } else if (!site.has_detours && !analysis.group_of(replacement).is_ignored) {
        const Kind kind = analysis.code[replacement].kind;
        site.only_detours = kind == Kind::OpenUserAccess || kind == Kind::CloseUserAccess;
    }
}

void read_replacements(Analysis& analysis) {
    const RecordTable table(analysis, ".altinstructions", 14);
    for (size_t first = 0, end = 0; first < table.size(); first = end) {
        // Nested alternatives share a start, and the outermost says how long the site is.
        const Index site = table.instruction(first);
        size_t length = 0;
        for (; end < table.size() && table.instruction(end) == site; ++end)
            length = std::max<size_t>(length, table.read<uint8_t>(end, 12));
        if (length == 0) {
            analysis.report(check::Rule::KernelTable, analysis.code[site],
                            "this alternative replaces nothing");
            continue;
        }
        const uint32_t group = add_site(analysis, site, length);
        for (size_t record = first; record < end; ++record) {
            const size_t size = table.read<uint8_t>(record, 13);
            const Location start =
                size == 0 ? Location() : analysis.code[table.instruction(record, 4)].place();
            const Index replacement = add_replacement(analysis, group, start, size);
            choose_sides(analysis, analysis.code[site], replacement, table.read<uint16_t>(record, 8));
            add_detour(analysis, site, replacement);
        }
    }
}

void read_jump_labels(Analysis& analysis) {
    constexpr int64_t kStartsAsNop = 2;
    const RecordTable table(analysis, "__jump_table", 16);
    for (size_t record = 0; record < table.size(); ++record) {
        const Index site = table.instruction(record);
        Line& line = analysis.code[site];
        if ((line.kind != Kind::Jump && line.kind != Kind::Nop) || (line.length != 2 && line.length != 5))
            analysis.refuse(line.place(), "a jump label must be a jump or a NOP of 2 or 5 bytes");
        if (analysis.options.blank_jump_labels && (table.relocation(record, 8).addend & kStartsAsNop) != 0) {
            analysis.patches.push_back({site});
            line.kind = Kind::Nop;
        }
        const Index target = table.instruction(record, 4);
        const Index other = line.kind == Kind::Nop ? target : analysis.code.after(site);
        if (other != 0) add_detour(analysis, site, other);
    }
}

}  // namespace

void read_alternatives(Analysis& analysis) {
    read_replacements(analysis);
    read_jump_labels(analysis);
    const RecordTable exceptions(analysis, "__ex_table", 12);
    for (size_t record = 0; record < exceptions.size(); ++record)
        add_detour(analysis, exceptions.instruction(record), exceptions.instruction(record, 4));
    if (!analysis.dialect.alternatives_by_feature) return;
    for (const auto& [index, detours] : analysis.detours) {
        Line& line = analysis.code[index];
        if (line.ignores_alternatives) line.has_detours = line.only_detours = false;
    }
}

}  // namespace symtype::objtool
