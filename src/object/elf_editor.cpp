#include "object/elf_editor.h"

#include <algorithm>

#include "object/relocations.h"
#include "support/output_file.h"

namespace symtype::object {

ElfEditor::ElfEditor(const ElfFile& file)
    : file_(&file), sections_(file.sections().begin(), file.sections().end()) {
    if (file.names_section() == SHN_UNDEF) fail(file.name(), "cannot be edited: it has no section names");
}

uint32_t ElfEditor::add_section(std::string_view name, Section header) {
    const uint32_t names_index = file_->names_section();
    if (!new_contents_.contains(names_index)) {
        const Blob old = file_->contents(sections_[names_index]);
        set_contents(names_index, {old.bytes().begin(), old.bytes().end()});
    }
    std::vector<uint8_t>& names = new_contents_[names_index];
    // What clear_section() left behind is used again, so that adding and clearing in turn does not grow a
    // file.
    const std::string terminated = std::string(name) + '\0';
    const size_t known_name = as_text(names).find(terminated);
    header.name_offset = static_cast<uint32_t>(std::min(known_name, names.size()));
    if (known_name == std::string_view::npos) names.insert(names.end(), terminated.begin(), terminated.end());

    const bool last_is_free = sections_.size() > 1 && sections_.back().type == SHT_NULL &&
                              !new_contents_.contains(static_cast<uint32_t>(sections_.size() - 1));
    if (last_is_free) sections_.pop_back();
    header.index = static_cast<uint32_t>(sections_.size());
    sections_.push_back(header);
    new_contents_[header.index];
    return header.index;
}

void ElfEditor::set_contents(uint32_t index, std::vector<uint8_t> contents) {
    Section& section = sections_.at(index);
    section.flags &= ~uint64_t{SHF_COMPRESSED};
    if (!file_->relocatable()) {
        section.flags &= ~uint64_t{SHF_ALLOC};
        section.stated_address = 0;
    }
    new_contents_[index] = std::move(contents);
}

void ElfEditor::put_data_section(std::string_view name, std::vector<uint8_t> contents, uint64_t alignment) {
    const Section* old = file_->find_section(name);
    const uint32_t index = old != nullptr ? old->index : add_section(name, {});
    sections_[index].type = SHT_PROGBITS;
    sections_[index].alignment = alignment;
    set_contents(index, std::move(contents));
    for (const Section& section : file_->sections()) {
        if (RelocationTable::is_table(section) && section.info == index) set_contents(section.index, {});
    }
}

void ElfEditor::clear_section(uint32_t index) {
    sections_.at(index) = {};
    new_contents_.erase(index);
}

uint64_t ElfEditor::end_of_untouched_bytes() const {
    const Encoding encoding = file_->encoding();
    uint64_t end = encoding.file_header_size();
    const auto keep = [&](uint64_t offset, uint64_t size, std::string_view what) {
        if (size == 0) return;
        end = std::max(
            end, offset + file_->image().slice(offset, size, {file_->name(), std::string(what)}).size());
    };
    const std::vector<Segment> segments = file_->segments();
    keep(file_->header().segments_offset, segments.size() * encoding.segment_size(), "program headers");
    for (const Segment& segment : segments) {
        // A separate debug file describes segments that it does not hold.
        if (fits(segment.offset, segment.file_size, file_->image().size())) {
            keep(segment.offset, segment.file_size, "segment");
        }
    }
    for (const Section& section : sections_) {
        if (section.has_bytes() && !new_contents_.contains(section.index)) {
            keep(section.offset, section.size, section.name);
        }
    }
    return end;
}

void ElfEditor::write_to(auto& out) const {
    constexpr uint64_t kMaxFileAlignment = 4096;
    const Encoding encoding = file_->encoding();
    const uint64_t kept = end_of_untouched_bytes();
    std::vector<Section> sections = sections_;
    uint64_t end = kept;
    for (const auto& [index, contents] : new_contents_) {
        sections[index].offset = align_up(end, std::min(sections[index].alignment, kMaxFileAlignment));
        sections[index].size = contents.size();
        end = sections[index].offset + contents.size();
    }

    FileHeader header = file_->header();
    header.sections_offset = align_up(end, encoding.word_size);
    if (!encoding.wide() && header.sections_offset > UINT32_MAX)
        fail(file_->name(), "too large for 32-bit ELF");
    const bool count_overflows = sections.size() >= SHN_LORESERVE;
    header.section_count = count_overflows ? 0 : static_cast<uint16_t>(sections.size());
    sections[0].size = count_overflows ? sections.size() : 0;

    const Bytes image = file_->image().bytes();
    std::vector<uint8_t> head(image.begin(), image.begin() + EI_NIDENT);
    transfer(FieldWriter{head, encoding}, header);
    std::vector<uint8_t> table;
    for (Section& section : sections) transfer(FieldWriter{table, encoding}, section);

    out.write(head);
    constexpr uint64_t kChunk = 8 << 20;  // so that a large file is never all in memory
    while (out.size() < kept) {
        const uint64_t start = out.size();
        const uint64_t size = std::min(kChunk - start % kChunk, kept - start);
        out.write(image.subspan(start, size));
        file_->image().evict(start, size);
    }
    for (const auto& [index, contents] : new_contents_) {
        out.pad_to(sections[index].offset);
        out.write(contents);
    }
    out.pad_to(header.sections_offset);
    out.write(table);
}

void ElfEditor::write(const std::string& path) const {
    OutputFile out(path, file_->relocatable() ? 0666 : 0777);
    write_to(out);
    out.commit();
}

std::vector<uint8_t> ElfEditor::to_bytes() const {
    struct {
        std::vector<uint8_t> bytes;

        void write(Bytes more) { bytes.insert(bytes.end(), more.begin(), more.end()); }
        void pad_to(uint64_t offset) { bytes.resize(offset); }
        [[nodiscard]] uint64_t size() const { return bytes.size(); }
    } out;
    write_to(out);
    return std::move(out.bytes);
}

}  // namespace symtype::object
