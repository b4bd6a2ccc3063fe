#include "kernel/objtool/orc.h"
#include "kernel/objtool/tables.h"

namespace symtype::objtool {
namespace {

class OrcBuilder {
public:
    explicit OrcBuilder(Analysis& analysis) : analysis_(analysis) {}

    void add_section(const CodeSection& section) {
        const size_t before = places.size();
        const uint32_t number = section.header->index;
        for (Index index = *section.lines.begin(); index != *section.lines.end(); ++index) {
            const Line& line = analysis_.code[index];
            if (!line.in_group || analysis_.group_of(index).frames.empty()) {
                if (line.frame != frame_) add(line.place(), line.frame);
                continue;
            }
            const Group& site = analysis_.group_of(index);
            for (uint32_t offset = 0; offset < site.frames.size(); ++offset) {
                if (site.frames[offset] != 0) add({number, line.offset + offset}, site.frames[offset]);
            }
            index = site.last;
        }
        frame_ = 0;
        entry_ = {};
        if (places.size() != before) append({number, section.bytes.size()});
    }

    std::vector<Location> places;
    std::vector<uint8_t> entries;

private:
    void add(Location place, FrameId frame) {
        frame_ = frame;
        const std::optional<OrcEntry> entry = to_orc(analysis_.frames[frame], analysis_.dialect);
        if (!entry)
            analysis_.refuse(place, fmt::format("ORC cannot describe the frame here ({})",
                                                to_text(analysis_.frames[frame])));
        if (std::exchange(entry_, *entry) != *entry) append(place);
    }

    void append(Location place) {
        places.push_back(place);
        append_entry(entries, entry_, analysis_.dialect);
    }

    Analysis& analysis_;
    FrameId frame_ = 0;
    OrcEntry entry_;
};

}  // namespace

void write_orc(TableWriter& writer) {
    Analysis& analysis = writer.analysis();
    if (analysis.elf.find_section(kOrcEntries) != nullptr)
        fail(analysis.elf.name(), "has ORC tables already");
    OrcBuilder builder(analysis);
    for (const CodeSection& section : analysis.code.sections()) {
        if (section.is_text) builder.add_section(section);
    }
    if (builder.places.empty()) return;
    writer.add_section({kOrcEntries, OrcEntry::kSize}, std::move(builder.entries));
    writer.add_places(kOrcPlaces, builder.places);
}

}  // namespace symtype::objtool
