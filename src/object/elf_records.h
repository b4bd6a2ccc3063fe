#pragma once

// ELF's records in one native form. Each layout is spelled once, in a `transfer` function that serves both
// reading and writing, for both classes and both byte orders.

#include <elf.h>
#include <string_view>

#include "support/bytes.h"

namespace symtype::object {

struct Encoding {
    ByteOrder order = ByteOrder::Little;
    uint8_t word_size = 8;

    [[nodiscard]] bool wide() const { return word_size == 8; }
    [[nodiscard]] size_t file_header_size() const { return wide() ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr); }
    [[nodiscard]] size_t section_size() const { return wide() ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr); }
    [[nodiscard]] size_t segment_size() const { return wide() ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr); }
    [[nodiscard]] size_t symbol_size() const { return wide() ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym); }
    [[nodiscard]] size_t relocation_size(bool has_addend) const {
        return size_t{word_size} * (has_addend ? 3 : 2);
    }
};

/// What follows e_ident.
struct FileHeader {
    uint16_t type = 0;
    uint16_t machine = 0;
    uint32_t version = 0;
    uint64_t entry = 0;
    uint64_t segments_offset = 0;
    uint64_t sections_offset = 0;
    uint32_t flags = 0;
    uint16_t header_size = 0;
    uint16_t segment_size = 0;
    uint16_t segment_count = 0;
    uint16_t section_size = 0;
    uint16_t section_count = 0;
    uint16_t names_section = 0;
};

struct Section {
    std::string_view name;
    uint32_t index = 0;
    uint32_t name_offset = 0;
    uint32_t type = SHT_NULL;
    uint32_t link = 0;
    uint32_t info = 0;
    uint64_t flags = 0;
    uint64_t stated_address = 0;
    /// Where it is loaded. In a relocatable file: a made-up place that no other section has.
    uint64_t address = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t alignment = 0;
    uint64_t entry_size = 0;

    [[nodiscard]] bool allocated() const { return (flags & SHF_ALLOC) != 0; }
    [[nodiscard]] bool has_bytes() const { return type != SHT_NOBITS && type != SHT_NULL; }
    [[nodiscard]] bool contains(uint64_t where) const { return where - address < size; }
};

struct Segment {
    uint32_t type = 0;
    uint32_t flags = 0;
    uint64_t offset = 0;
    uint64_t address = 0;
    uint64_t physical_address = 0;
    uint64_t file_size = 0;
    uint64_t memory_size = 0;
    uint64_t alignment = 0;
};

struct SymbolRecord {
    uint32_t name_offset = 0;
    uint8_t info = 0;
    uint8_t other = 0;
    uint16_t section = 0;
    uint64_t value = 0;
    uint64_t size = 0;
};

/// Reads fields from bytes whose length the caller has checked.
struct FieldReader {
    const uint8_t* at;
    Encoding encoding;

    template <typename... T>
    void fixed(T&... fields) {
        ((fields = load<T>(at, encoding.order), at += sizeof(T)), ...);
    }
    template <typename... T>
    void words(T&... fields) {
        ((fields = load_sized(at, encoding.word_size, encoding.order), at += encoding.word_size), ...);
    }
};

struct FieldWriter {
    std::vector<uint8_t>& out;
    Encoding encoding;

    template <typename... T>
    void fixed(const T&... fields) {
        (append_sized(out, sizeof(T), fields, encoding.order), ...);
    }
    template <typename... T>
    void words(const T&... fields) {
        (append_sized(out, encoding.word_size, fields, encoding.order), ...);
    }
};

void transfer(auto io, FileHeader& header) {
    io.fixed(header.type, header.machine, header.version);
    io.words(header.entry, header.segments_offset, header.sections_offset);
    io.fixed(header.flags, header.header_size, header.segment_size, header.segment_count, header.section_size,
             header.section_count, header.names_section);
}

void transfer(auto io, Section& section) {
    io.fixed(section.name_offset, section.type);
    io.words(section.flags, section.stated_address, section.offset, section.size);
    io.fixed(section.link, section.info);
    io.words(section.alignment, section.entry_size);
}

void transfer(auto io, Segment& segment) {
    io.fixed(segment.type);
    if (io.encoding.wide()) io.fixed(segment.flags);
    io.words(segment.offset, segment.address, segment.physical_address, segment.file_size,
             segment.memory_size);
    if (!io.encoding.wide()) io.fixed(segment.flags);
    io.words(segment.alignment);
}

void transfer(auto io, SymbolRecord& symbol) {
    io.fixed(symbol.name_offset);
    if (!io.encoding.wide()) io.words(symbol.value, symbol.size);
    io.fixed(symbol.info, symbol.other, symbol.section);
    if (io.encoding.wide()) io.words(symbol.value, symbol.size);
}

}  // namespace symtype::object
