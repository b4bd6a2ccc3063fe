#include "object/elf_editor.h"

#include <algorithm>
#include <filesystem>

#include "object/relocations.h"
#include "object/xcoff/image.h"

namespace symtype::object {
namespace {

/// So that a large file is never all in memory.
constexpr uint64_t kMappedAtOnce = 2 << 20;
/// It stays in the cache, and is a multiple of the size of every kind of relocation.
constexpr uint64_t kPieceSize = 192 << 10;

void copy_up_to(uint64_t end, const Blob& image, auto& out) {
    while (out.size() < end) {
        const uint64_t start = out.size();
        const uint64_t size = std::min(kMappedAtOnce - start % kMappedAtOnce, end - start);
        image.populate(start, size);
        out.write(image.bytes().subspan(start, size));
        image.evict(start, size);
    }
}

}  // namespace

ElfEditor::ElfEditor(const ElfFile& file)
    : file_(&file), sections_(file.sections().begin(), file.sections().end()) {
    refuse_xcoff(file.image());
    if (file.names_section() == SHN_UNDEF) fail(file.name(), "cannot be edited: it has no section names");
}

std::vector<uint8_t>& ElfEditor::growing_contents(uint32_t index) {
    if (!new_contents_.contains(index)) {
        const Blob old = file_->contents(file_->section(index));
        set_contents(index, {old.bytes().begin(), old.bytes().end()});
    }
    return new_contents_[index];
}

uint32_t ElfEditor::add_string(uint32_t table, std::string_view text) {
    std::vector<uint8_t>& strings = growing_contents(table);
    const auto offset = static_cast<uint32_t>(strings.size());
    strings.insert(strings.end(), text.begin(), text.end());
    strings.push_back(0);
    return offset;
}

uint32_t ElfEditor::add_section(std::string_view name, Section header) {
    // What clear_section() left behind is used again, so that adding and clearing in turn does not grow a
    // file.
    const uint32_t names = file_->names_section();
    const size_t known_name = as_text(growing_contents(names)).find(std::string(name) + '\0');
    header.name_offset =
        known_name == std::string_view::npos ? add_string(names, name) : static_cast<uint32_t>(known_name);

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

void ElfEditor::add_filter(uint32_t index, Filter filter) {
    changes_in_place_[index].filters.push_back(std::move(filter));
}

void ElfEditor::overwrite(uint32_t index, uint64_t offset, Bytes bytes) {
    auto& changed = changes_in_place_[index].bytes;
    for (const uint8_t byte : bytes) changed.emplace_back(offset++, byte);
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

void ElfEditor::copy_filtered(auto& out, const Section& section) const {
    if ((section.flags & SHF_COMPRESSED) != 0)
        fail(file_->name(), "cannot be edited: section {} is compressed", section.name);
    copy_up_to(section.offset, file_->image(), out);
    const Changes& changes = changes_in_place_.at(section.index);
    const Blob old = file_->contents(section);
    auto bytes = changes.bytes;
    std::ranges::stable_sort(bytes, {}, &std::pair<uint64_t, uint8_t>::first);
    auto byte = bytes.begin();
    std::vector<uint8_t> piece;
    for (uint64_t start = 0, evicted = 0; start < old.size(); start += piece.size()) {
        const Bytes source = old.bytes().subspan(start, std::min(kPieceSize, old.size() - start));
        piece.assign(source.begin(), source.end());
        for (; byte != bytes.end() && byte->first < start + piece.size(); ++byte)
            piece[byte->first - start] = byte->second;
        for (const Filter& filter : changes.filters) filter(piece);
        if (section.offset + start >= out.size() || !std::ranges::equal(piece, source))
            out.write_at(section.offset + start, piece);
        if (start - evicted < kMappedAtOnce) continue;
        old.evict(evicted, start - evicted);
        evicted = start;
    }
}

void ElfEditor::write_to(auto& out) const {
    constexpr uint64_t kMaxFileAlignment = 4096;
    const Encoding encoding = file_->encoding();
    const uint64_t kept = std::max(end_of_untouched_bytes(), out.size());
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

    std::vector<const Section*> filtered;
    for (const auto& [index, changes] : changes_in_place_) {
        if (sections_[index].size != 0 && !new_contents_.contains(index))
            filtered.push_back(&sections_[index]);
    }
    std::ranges::sort(filtered, {}, &Section::offset);

    out.reserve(header.sections_offset + table.size());
    out.write_at(0, head);
    for (const Section* section : filtered) copy_filtered(out, *section);
    copy_up_to(kept, file_->image(), out);
    for (const auto& [index, contents] : new_contents_) {
        out.pad_to(sections[index].offset);
        out.write(contents);
    }
    out.pad_to(header.sections_offset);
    out.write(table);
}

void ElfEditor::prepare(const std::string& path) {
    constexpr uint64_t kWorthAThread = 4 << 20;
    // Only debug sections and the like are sure to stay, whatever is changed.
    uint64_t end = 0;
    for (const Section& section : sections_) {
        const bool is_debug = section.name.starts_with(".debug") || section.name.starts_with(".rela.debug");
        if (is_debug && section.has_bytes() && fits(section.offset, section.size, file_->image().size()))
            end = std::max(end, section.offset + section.size);
    }
    if (end < kWorthAThread || !std::filesystem::is_regular_file(path)) return;
    // If no thread can be had, write() does the copying.
    early_copy_ = std::async(std::launch::async | std::launch::deferred,
                             [path, end, mode = mode(), image = file_->image()] {
                                 auto out = std::make_unique<OutputFile>(path, mode);
                                 out->reserve(end);
                                 copy_up_to(end, image, *out);
                                 return out;
                             });
}

void ElfEditor::write(const std::string& path) {
    const std::unique_ptr<OutputFile> out =
        early_copy_.valid() ? early_copy_.get() : std::make_unique<OutputFile>(path, mode());
    write_to(*out);
    out->commit();
}

std::vector<uint8_t> ElfEditor::to_bytes() const {
    struct {
        std::vector<uint8_t> bytes;

        void reserve(uint64_t size) { bytes.reserve(size); }
        void write(Bytes more) { bytes.insert(bytes.end(), more.begin(), more.end()); }
        void write_at(uint64_t offset, Bytes more) {
            bytes.resize(std::max<size_t>(bytes.size(), offset + more.size()));
            std::ranges::copy(more, bytes.data() + offset);
        }
        void pad_to(uint64_t offset) { bytes.resize(offset); }
        [[nodiscard]] uint64_t size() const { return bytes.size(); }
    } out;
    write_to(out);
    return std::move(out.bytes);
}

}  // namespace symtype::object
