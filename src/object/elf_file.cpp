#include "object/elf_file.h"

#include <algorithm>

#include "object/expansion.h"
#include "object/notes.h"
#include "object/xcoff/image.h"
#include "support/cursor.h"
#include "support/decompress.h"
#include "support/long_names.h"

namespace symtype::object {
namespace {

constexpr uint32_t kCompressZstd = 2;  // ELFCOMPRESS_ZSTD, which glibc 2.36 lacks

Encoding read_encoding(const Blob& image) {
    if (!ElfFile::recognises(image)) {
        refuse_xcoff(image);
        fail(image.origin().describe(), "not an ELF file");
    }
    const Bytes ident = Cursor(image, kHostOrder).take(EI_NIDENT);
    if (ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64) {
        fail(image.origin().describe(EI_CLASS), "unknown ELF class {}", ident[EI_CLASS]);
    }
    if (ident[EI_DATA] != ELFDATA2LSB && ident[EI_DATA] != ELFDATA2MSB) {
        fail(image.origin().describe(EI_DATA), "unknown ELF byte order {}", ident[EI_DATA]);
    }
    return {ident[EI_DATA] == ELFDATA2LSB ? ByteOrder::Little : ByteOrder::Big,
            static_cast<uint8_t>(ident[EI_CLASS] == ELFCLASS64 ? 8 : 4)};
}

template <typename Record>
std::vector<Record> read_table(const ElfFile& file, const char* what, uint64_t offset, uint32_t count,
                               size_t stride) {
    const Blob table = file.image().slice(offset, count * stride, {file.name(), what});
    std::vector<Record> records(count);
    for (size_t i = 0; i < count; ++i) {
        transfer(FieldReader{table.data() + i * stride, file.encoding()}, records[i]);
    }
    return records;
}

bool lies_within(const ElfFile& file, const Section& section) {
    return section.has_bytes() && fits(section.offset, section.size, file.image().size());
}

struct Compression {
    uint32_t method;
    uint64_t size;
    size_t header_size;
};

/// Nothing for a plain section. It never throws: a header that is cut short is read from the slack.
std::optional<Compression> compression_of(const ElfFile& file, const Section& section) {
    const bool is_flagged = (section.flags & SHF_COMPRESSED) != 0;
    if (!(is_flagged || section.name.starts_with(".zdebug")) || !lies_within(file, section))
        return std::nullopt;
    const Bytes stored = file.image().bytes().subspan(section.offset, section.size);
    if (is_flagged) {
        const size_t word = file.encoding().word_size;
        return Compression{load<uint32_t>(stored.data(), file.order()),
                           load_sized(stored.data() + word, word, file.order()), 3 * word};
    }
    if (!as_text(stored).starts_with("ZLIB")) return std::nullopt;
    return Compression{ELFCOMPRESS_ZLIB, load<uint64_t>(stored.data() + 4, ByteOrder::Big), 12};
}

/// Their readers keep the expanded bytes. Others keep only views, such as names, that must last as the file
/// does.
bool may_be_compressed(const Section& section) {
    return section.name.find("debug_") != std::string_view::npos || section.name.starts_with(".BTF") ||
           section.name == ".ctf";
}

/// Many headers for the same bytes would multiply the work that a file can ask for.
void refuse_overlaps(const ElfFile& file) {
    uint64_t total = 0;
    for (const Section& section : file.sections()) total += lies_within(file, section) ? section.size : 0;
    if (total / 2 > file.image().size())
        fail(file.name(), "corrupt: its sections overlap, and hold {} bytes of a file of {}", total,
             file.image().size());
}

}  // namespace

ElfFile::ElfFile(Blob image) : image_(std::move(image)), encoding_(read_encoding(image_)) {
    header_ = read_table<FileHeader>(*this, "ELF header", EI_NIDENT, 1,
                                     encoding_.file_header_size() - EI_NIDENT)[0];
    if (header_.sections_offset != 0) read_sections();
    refuse_overlaps(*this);
    check_expansion(image_, expanded_size(*this));
    assign_addresses();
}

void ElfFile::read_sections() {
    const size_t stride = encoding_.section_size();
    if (header_.section_size != stride) {
        fail(name(), "ELF header: section headers are {} bytes long, not {}", header_.section_size, stride);
    }
    const auto read = [&](uint32_t count) {
        return read_table<Section>(*this, "section headers", header_.sections_offset, count, stride);
    };
    // Numbers that overflow the header's 16 bits are kept in the null section.
    const Section null = read(1)[0];
    const uint64_t count = header_.section_count != 0 ? header_.section_count : null.size;
    sections_ = read(static_cast<uint32_t>(std::min<uint64_t>(count, UINT32_MAX)));
    names_section_ = header_.names_section == SHN_XINDEX ? null.link : header_.names_section;
    if (names_section_ != SHN_UNDEF) {
        Section names = section(names_section_);
        names.name = "section names";
        section_names_ = contents(names);
    }
    LongNameLimit limit(name(), image_.size());
    for (uint32_t index = 0; index < sections_.size(); ++index) {
        Section& section = sections_[index];
        section.index = index;
        if (names_section_ != SHN_UNDEF) section.name = section_names_.string_at(section.name_offset);
        limit.count(section.name);
    }
}

void ElfFile::assign_addresses() {
    // The gaps keep the end of one section apart from the start of the next, and both from null.
    constexpr uint64_t kGap = 16;
    uint64_t next = 0x1000;
    for (Section& section : sections_) {
        section.address = section.stated_address;
        if (!relocatable() || is_xcoff(*this)) continue;
        section.address = section.allocated() ? next : 0;
        if (section.allocated()) next = align_up(next + section.size + kGap, kGap);
    }
}

const Section& ElfFile::section(uint64_t index) const {
    if (index >= sections_.size()) {
        fail(name(), "corrupt: section {} is referred to, but there are only {}", index, sections_.size());
    }
    return sections_[index];
}

const Section* ElfFile::find_section(std::string_view name) const {
    const auto found = std::ranges::find(sections_, name, &Section::name);
    return found == sections_.end() ? nullptr : &*found;
}

const Section* ElfFile::find_section_of_type(uint32_t type) const {
    const auto found = std::ranges::find(sections_, type, &Section::type);
    return found == sections_.end() ? nullptr : &*found;
}

std::vector<Segment> ElfFile::segments() const {
    const uint32_t count = header_.segment_count == PN_XNUM ? section(0).info : header_.segment_count;
    if (count == 0) return {};
    return read_table<Segment>(*this, "program headers", header_.segments_offset, count,
                               encoding_.segment_size());
}

Blob ElfFile::contents(const Section& section) const {
    Origin origin{name(), std::string(is_xcoff(*this) ? xcoff_section_name(section.name) : section.name)};
    if (!section.has_bytes()) return image_.slice(0, 0, std::move(origin));
    Blob stored = image_.slice(section.offset, section.size, std::move(origin));
    const std::optional<Compression> compression = compression_of(*this, section);
    if (!compression) return stored;
    if (!may_be_compressed(section))
        fail(stored.origin().describe(),
             "is compressed, which only the sections of DWARF, BTF and CTF may be");
    const auto [method, size, header_size] = *compression;
    if (method != ELFCOMPRESS_ZLIB && method != kCompressZstd)
        fail(stored.origin().describe(), "unknown compression method {}", method);
    return decompress_exactly(
        stored.slice(header_size, stored.size() - std::min(header_size, stored.size()), stored.origin()),
        method == kCompressZstd ? Codec::Zstd : Codec::Zlib, size);
}

uint64_t expanded_size(const ElfFile& file) {
    uint64_t total = 0;
    for (const Section& section : file.sections()) {
        // One that passes the limit alone is refused by its name, and only if it is needed.
        const std::optional<Compression> compression = compression_of(file, section);
        if (compression && compression->size <= expansion_limit(section.size)) total += compression->size;
    }
    return total;
}

Blob ElfFile::find_note(std::string_view owner, uint32_t type) const {
    Blob first;
    for_each_note(*this, owner, type, [&](const Blob& note) {
        if (first.empty()) first = note;
    });
    return first;
}

}  // namespace symtype::object
