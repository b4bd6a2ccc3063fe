#include "object/xcoff/image.h"

#include <algorithm>
#include <array>
#include <map>

#include "object/xcoff/symbols.h"

namespace symtype::object {
namespace {

using xcoff::SectionType;

struct DwarfSection {
    std::string_view in_xcoff;
    std::string_view in_elf;
};

/// By subtype, from 1.
constexpr auto kDwarfSections = std::to_array<DwarfSection>({
    {".dwinfo", ".debug_info"},
    {".dwline", ".debug_line"},
    {".dwpbnms", ".debug_pubnames"},
    {".dwpbtyp", ".debug_pubtypes"},
    {".dwarnge", ".debug_aranges"},
    {".dwabrev", ".debug_abbrev"},
    {".dwstr", ".debug_str"},
    {".dwrnges", ".debug_ranges"},
    {".dwloc", ".debug_loc"},
    {".dwframe", ".debug_frame"},
    {".dwmac", ".debug_macinfo"},
});

/// What nothing reads keeps only its name and its number.
Section to_section(const xcoff::SectionHeader& header, uint64_t file_start) {
    Section section{.name = header.name};
    const size_t subtype = size_t{header.dwarf_subtype} - 1;
    const bool is_dwarf = header.type == SectionType::Dwarf && subtype < kDwarfSections.size();
    if (!is_dwarf && !header.is_loaded()) return section;
    section.type = header.is_zeroed() ? SHT_NOBITS : SHT_PROGBITS;
    section.offset = file_start + header.offset;
    section.size = header.size;
    if (is_dwarf) {
        section.name = kDwarfSections[subtype].in_elf;
        return section;
    }
    section.stated_address = header.address;
    section.flags = SHF_ALLOC | (header.type == SectionType::Text ? SHF_EXECINSTR : SHF_WRITE);
    if (header.is_thread_local()) section.flags |= SHF_TLS;
    return section;
}

/// Loader symbols have no sizes, but the symbol table may.
void copy_sizes(std::span<const Symbol> from, std::span<Symbol> to) {
    std::map<std::pair<uint64_t, std::string_view>, const Symbol*> known;
    for (const Symbol& symbol : from) known.try_emplace({symbol.value, symbol.name}, &symbol);
    for (Symbol& symbol : to) {
        const auto found = known.find({symbol.value, symbol.name});
        if (found == known.end()) continue;
        symbol.size = found->second->size;
        symbol.other = found->second->other;
    }
}

class ImageBuilder {
public:
    explicit ImageBuilder(const xcoff::File& file)
        : file_(&file), encoding_{ByteOrder::Big, file.word_size()}, bytes_(encoding_.file_header_size()) {}

    Blob build() && {
        const uint64_t file_start = append(file_->image().bytes());
        for (const xcoff::SectionHeader& header : file_->sections())
            sections_.push_back(to_section(header, file_start));
        strings_section_ = static_cast<uint32_t>(sections_.size());
        sections_.push_back({.name = "names", .type = SHT_STRTAB});

        const std::vector<xcoff::Entry> entries = file_->symbols();
        const std::vector<Symbol> symbols = to_symbols(*file_, entries);
        if (!entries.empty()) add_table("symbol table", SHT_SYMTAB, symbols);
        if (file_->is_linked()) {
            std::vector<Symbol> dynamic = to_symbols(*file_, file_->loader_symbols());
            copy_sizes(symbols, dynamic);
            add_table("loader symbol table", SHT_DYNSYM, dynamic);
        }
        for (const xcoff::Entry& entry : entries) {
            if (is_named_section(entry)) add_view(entry);
        }
        write_headers();
        return Blob::adopt(file_->image().origin(), std::move(bytes_));
    }

private:
    /// Returns where they start.
    uint64_t append(Bytes more) {
        bytes_.insert(bytes_.end(), more.begin(), more.end());
        return bytes_.size() - more.size();
    }

    uint32_t add_string(std::string_view text) {
        const size_t offset = strings_.size();
        if (offset > UINT32_MAX) fail(file_->image().origin().file, "its names take more than 4 GiB");
        strings_.append(text).push_back('\0');
        return static_cast<uint32_t>(offset);
    }

    void add_table(std::string_view name, uint32_t type, std::span<const Symbol> symbols) {
        const uint64_t start = bytes_.size();
        bytes_.resize(start + encoding_.symbol_size());
        for (const Symbol& symbol : symbols) {
            SymbolRecord record{.name_offset = add_string(symbol.name),
                                .info = static_cast<uint8_t>(ELF64_ST_INFO(symbol.binding, symbol.type)),
                                .other = symbol.other,
                                .section = static_cast<uint16_t>(symbol.section),
                                .value = symbol.value,
                                .size = symbol.size};
            transfer(FieldWriter{bytes_, encoding_}, record);
        }
        sections_.push_back({.name = name,
                             .type = type,
                             .link = strings_section_,
                             .offset = start,
                             .size = bytes_.size() - start});
    }

    /// Lets a csect's bytes be found by its name. Its symbols stay in the section that holds it.
    void add_view(const xcoff::Entry& csect) {
        const Section holder = sections_[csect.section];
        if (csect.name == holder.name || !holder.has_bytes()) return;
        sections_.push_back({.name = csect.name,
                             .type = SHT_PROGBITS,
                             .offset = holder.offset + (csect.value - holder.stated_address),
                             .size = csect.size});
    }

    void write_headers() {
        for (Section& section : sections_) section.name_offset = add_string(section.name);
        sections_[strings_section_].offset = append(as_bytes(strings_));
        sections_[strings_section_].size = strings_.size();
        // The count stands here, where it may have any size.
        sections_[0].size = sections_.size();
        FileHeader header{.type = static_cast<uint16_t>(!file_->is_linked()  ? ET_REL
                                                        : file_->is_shared() ? ET_DYN
                                                                             : ET_EXEC),
                          .machine = static_cast<uint16_t>(encoding_.wide() ? EM_PPC64 : EM_PPC),
                          .sections_offset = bytes_.size(),
                          .section_size = static_cast<uint16_t>(encoding_.section_size()),
                          .names_section = static_cast<uint16_t>(strings_section_)};
        for (Section& section : sections_) transfer(FieldWriter{bytes_, encoding_}, section);
        if (!encoding_.wide() && bytes_.size() > UINT32_MAX)
            fail(file_->image().origin().file, "is too large for a 32-bit file");

        std::vector<uint8_t> start(EI_NIDENT);
        std::ranges::copy(as_bytes(ELFMAG), start.begin());
        start[EI_CLASS] = encoding_.wide() ? ELFCLASS64 : ELFCLASS32;
        start[EI_DATA] = ELFDATA2MSB;
        start[EI_OSABI] = ELFOSABI_AIX;
        transfer(FieldWriter{start, encoding_}, header);
        std::ranges::copy(start, bytes_.begin());
    }

    const xcoff::File* file_;
    Encoding encoding_;
    std::vector<uint8_t> bytes_;
    std::vector<Section> sections_{1};
    std::string strings_{'\0'};
    uint32_t strings_section_ = 0;
};

}  // namespace

Blob present_xcoff(const Blob& file) {
    if (xcoff::File::word_size_of(file) == 0) return file;
    const xcoff::File parsed(file);
    Blob image = ImageBuilder(parsed).build();
    file.evict();
    return image;
}

void refuse_xcoff(const Blob& file) {
    const bool may_be_image =
        ElfFile::recognises(file) && file.size() > EI_OSABI && file.data()[EI_OSABI] == ELFOSABI_AIX;
    if (xcoff::File::word_size_of(file) != 0 || (may_be_image && is_xcoff(ElfFile(file))))
        fail(file.origin().file,
             "is XCOFF: its symbols and types can be read, but it cannot be edited, nor its code analysed");
}

std::string_view xcoff_section_name(std::string_view name) {
    const auto* found = std::ranges::find(kDwarfSections, name, &DwarfSection::in_elf);
    return found != kDwarfSections.end() ? found->in_xcoff : name;
}

std::string why_xcoff_lacks_dwarf(const ElfFile& file) {
    if (file.find_section_of_type(SHT_SYMTAB) == nullptr)
        return file.relocatable() ? "it is stripped" : "it is stripped of all but its loader symbols";
    return file.find_section(".debug") != nullptr ? "its stabs are not read (-gdwarf gives DWARF)" : "";
}

}  // namespace symtype::object
