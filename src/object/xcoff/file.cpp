#include "object/xcoff/file.h"

#include <algorithm>
#include <elf.h>

#include "support/cursor.h"

namespace symtype::object::xcoff {
namespace {

constexpr ByteOrder kOrder = ByteOrder::Big;
constexpr size_t kSymbolSize = 18;
constexpr size_t kShortNameSize = 8;
constexpr uint16_t kAbsoluteSection = 0xffff;

enum class StorageClass : uint8_t { External = 2, SourceFile = 103, Local = 107, Weak = 111 };

std::string_view up_to_nul(Bytes field) { return as_text(field).substr(0, as_text(field).find('\0')); }

class Names {
public:
    explicit Names(Blob strings, size_t file_size)
        : strings_(std::move(strings)), allowance_(kMostSharing * uint64_t{file_size}) {}

    std::string_view at(uint32_t offset) {
        const std::string_view name = offset == 0 ? std::string_view() : strings_.string_at(offset);
        if (name.size() > allowance_)
            fail(strings_.origin().describe(offset), "corrupt: too many symbols share long names");
        allowance_ -= name.size();
        return name;
    }
    /// A short name stands in the field itself.
    std::string_view in(Bytes field) {
        return load<uint32_t>(field.data(), kOrder) != 0 ? up_to_nul(field)
                                                         : at(load<uint32_t>(field.data() + 4, kOrder));
    }

private:
    /// A name serves a few symbols. Without a limit, reading them would take quadratic time.
    static constexpr uint64_t kMostSharing = 16;

    Blob strings_;
    uint64_t allowance_;
};

/// The symbol table's records start like the loader's.
struct RecordStart {
    Bytes name;
    uint64_t value;
    uint16_t section;

    RecordStart(Cursor& record, bool wide) {
        if (!wide) name = record.take(kShortNameSize);
        value = record.sized(wide ? 8 : 4);
        if (wide) name = record.take(4);
        section = record.u16();
    }

    Entry entry(Names& names) const {
        return {.name = name.size() == 4 ? names.at(load<uint32_t>(name.data(), kOrder)) : names.in(name),
                .value = value};
    }
};

/// Sets the section of a defined symbol, and makes sure that it lies there.
void place(Entry& entry, uint16_t number, std::span<const SectionHeader> sections, const Cursor& where) {
    if (number == kAbsoluteSection) return;
    if (number == 0 || number > sections.size())
        where.fail("corrupt: '{}' is in section {}, of {}", entry.name, number, sections.size());
    const SectionHeader& section = sections[number - 1U];
    if (!section.is_loaded() || !fits(entry.value - section.address, entry.size, section.size))
        where.fail("corrupt: '{}' lies outside the memory of its section, {}", entry.name, section.name);
    entry.section = number;
}

class SymbolReader {
public:
    SymbolReader(const File& file, Blob strings, bool has_visibility)
        : file_(&file),
          names_(std::move(strings), file.image().size()),
          wide_(file.word_size() == 8),
          has_visibility_(has_visibility) {}

    std::vector<Entry> read(const Blob& table) && {
        entry_of_record_.resize(table.size() / kSymbolSize, Entry::kNone);
        for (Cursor cursor(table, kOrder); !cursor.done();) {
            const Cursor where = cursor;
            const RecordStart start(cursor, wide_);
            const uint16_t type = cursor.u16();
            const StorageClass storage{cursor.u8()};
            const Cursor auxiliaries = cursor.split(cursor.u8() * kSymbolSize);
            if (storage == StorageClass::SourceFile) {
                add_source_file(start.entry(names_), auxiliaries);
            } else if (storage == StorageClass::External || storage == StorageClass::Local ||
                       storage == StorageClass::Weak) {
                Entry entry = start.entry(names_);
                entry.binding = storage == StorageClass::Local  ? STB_LOCAL
                                : storage == StorageClass::Weak ? STB_WEAK
                                                                : STB_GLOBAL;
                // Internal, hidden and protected have ELF's numbers. Then comes "exported".
                if (has_visibility_ && type >> 12 <= STV_PROTECTED)
                    entry.visibility = static_cast<uint8_t>(type >> 12);
                add_symbol(entry, start.section, auxiliaries, where);
            }
        }
        return std::move(entries_);
    }

private:
    /// The symbol itself may be named ".file". Its other auxiliary entries name the compiler and the time.
    void add_source_file(Entry entry, Cursor auxiliaries) {
        constexpr size_t kNameSize = 14;
        while (!auxiliaries.done()) {
            const Bytes record = auxiliaries.take(kSymbolSize);
            if (record[kNameSize] == 0) entry.name = names_.in(record.first(kNameSize));
        }
        entries_.push_back({.name = entry.name, .role = Entry::Role::SourceFile});
    }

    void add_symbol(Entry entry, uint16_t section, Cursor auxiliaries, const Cursor& where) {
        enum class Type : uint8_t { Reference, Csect, Label, Common };
        if (auxiliaries.done()) where.fail("corrupt: '{}' has no csect entry", entry.name);
        // An earlier entry may give a function's size, but AIX's assembler puts that of the whole csect
        // there.
        auxiliaries.skip(auxiliaries.remaining() - kSymbolSize);
        uint64_t length = auxiliaries.u32();
        auxiliaries.skip(6);
        const Type type{static_cast<uint8_t>(auxiliaries.u8() & 7)};
        entry.mapping = Mapping{auxiliaries.u8()};
        if (wide_) length |= uint64_t{auxiliaries.u32()} << 32;
        if (type > Type::Common) where.fail("corrupt: '{}' has an unknown symbol type", entry.name);

        if (type != Type::Reference && section != 0) {
            entry.role = type == Type::Label ? Entry::Role::Label : Entry::Role::Csect;
            if (entry.role == Entry::Role::Csect) entry.size = length;
            place(entry, section, file_->sections(), where);
        }
        if (entry.role == Entry::Role::Label && entry.section != 0) {
            // A label's length is the index of its csect's record.
            entry.csect = length < entry_of_record_.size() ? entry_of_record_[length] : Entry::kNone;
            const Entry* csect = entry.csect != Entry::kNone ? &entries_[entry.csect] : nullptr;
            if (csect == nullptr || csect->role != Entry::Role::Csect || csect->section != entry.section ||
                entry.value - csect->value > csect->size)
                where.fail("corrupt: the label '{}' is not within a csect", entry.name);
        }
        entry_of_record_[where.offset() / kSymbolSize] = entries_.size();
        entries_.push_back(entry);
    }

    const File* file_;
    Names names_;
    bool wide_;
    bool has_visibility_;
    std::vector<Entry> entries_;
    std::vector<size_t> entry_of_record_;
};

SectionHeader read_section_header(Cursor& cursor, uint8_t word_size) {
    SectionHeader section{.name = up_to_nul(cursor.take(kShortNameSize))};
    cursor.skip(word_size);
    section.address = cursor.sized(word_size);
    section.size = cursor.sized(word_size);
    section.offset = cursor.sized(word_size);
    cursor.skip(size_t{3} * word_size);  // where its relocations and line numbers are, and how many
    section.dwarf_subtype = cursor.u16();
    section.type = SectionType{cursor.u16()};
    if (word_size == 8) cursor.skip(4);
    return section;
}

}  // namespace

uint8_t File::word_size_of(const Blob& image) {
    return image.starts_with("\x01\xdf") ? 4 : image.starts_with("\x01\xf7") ? 8 : 0;
}

File::File(Blob image) : image_(std::move(image)), word_size_(word_size_of(image_)) {
    const std::string& name = image_.origin().file;
    const bool wide = word_size_ == 8;
    const Blob header = image_.slice(0, wide ? 24 : 20, {name, "XCOFF header"});
    Cursor cursor(header, kOrder, 2);
    const uint16_t section_count = cursor.u16();
    if (section_count > INT16_MAX) cursor.fail("corrupt: {} sections are too many to number", section_count);
    cursor.skip(4);
    symbols_offset_ = cursor.sized(word_size_);
    if (!wide) symbol_count_ = cursor.u32();
    const Blob auxiliary = image_.slice(header.size(), cursor.u16(), {name, "auxiliary header"});
    flags_ = cursor.u16();
    if (wide) symbol_count_ = cursor.u32();
    // In 32-bit files of version 1, those bits of a symbol mean something else.
    has_visibility_ = wide || (auxiliary.size() >= 4 && Cursor(auxiliary, kOrder, 2).u16() == 2);

    const Blob table = image_.slice(header.size() + auxiliary.size(),
                                    uint64_t{section_count} * (wide ? 72 : 40), {name, "section headers"});
    for (Cursor headers(table, kOrder); !headers.done();) {
        const SectionHeader& section = sections_.emplace_back(read_section_header(headers, word_size_));
        if (section.is_loaded() || section.type == SectionType::Dwarf) static_cast<void>(contents(section));
    }
}

bool File::is_shared() const {
    constexpr uint16_t kSharedObject = 0x2000;
    return (flags_ & kSharedObject) != 0;
}

bool File::is_linked() const {
    constexpr uint16_t kExecutable = 2;
    return (flags_ & kExecutable) != 0 || find_section(SectionType::Loader) != nullptr;
}

const SectionHeader* File::find_section(SectionType type) const {
    const auto found = std::ranges::find(sections_, type, &SectionHeader::type);
    return found == sections_.end() ? nullptr : &*found;
}

Blob File::contents(const SectionHeader& section) const {
    if (section.is_zeroed()) return {};
    return image_.slice(section.offset, section.size, {image_.origin().file, std::string(section.name)});
}

std::vector<Entry> File::symbols() const {
    if (symbols_offset_ == 0 || symbol_count_ == 0) return {};
    const std::string& name = image_.origin().file;
    const Blob table =
        image_.slice(symbols_offset_, uint64_t{symbol_count_} * kSymbolSize, {name, "symbol table"});
    // The strings follow, if there are any. They start with their size.
    const uint64_t end = symbols_offset_ + table.size();
    const Origin origin{name, "string table"};
    const uint32_t size =
        end == image_.size() ? 0 : load<uint32_t>(image_.slice(end, 4, origin).data(), kOrder);
    return SymbolReader(*this, image_.slice(end, size, origin), has_visibility_).read(table);
}

std::vector<Entry> File::loader_symbols() const {
    constexpr uint64_t kRecordSize = 24;
    constexpr uint8_t kWeak = 0x08;
    constexpr uint8_t kExport = 0x10;
    constexpr uint8_t kImport = 0x40;
    const SectionHeader* section = find_section(SectionType::Loader);
    if (section == nullptr) return {};
    const bool wide = word_size_ == 8;
    const Blob loader = contents(*section);
    Cursor header(loader, kOrder, 4);
    const uint32_t count = header.u32();
    header.skip(wide ? 12 : 16);
    const uint32_t strings_size = header.u32();
    if (wide) header.skip(8);
    const std::string& name = image_.origin().file;
    Names names(loader.slice(header.sized(word_size_), strings_size, {name, "loader string table"}),
                image_.size());
    const Blob table = loader.slice(wide ? header.u64() : header.offset(), count * kRecordSize,
                                    {name, "loader symbol table"});

    std::vector<Entry> entries;
    for (Cursor cursor(table, kOrder); !cursor.done();) {
        const Cursor where = cursor;
        Cursor record = cursor.split(kRecordSize);
        const RecordStart start(record, wide);
        Entry& entry = entries.emplace_back(start.entry(names));
        const uint8_t flags = record.u8();
        entry.mapping = Mapping{record.u8()};
        entry.binding = (flags & (kExport | kImport)) == 0 ? STB_LOCAL
                        : (flags & kWeak) != 0             ? STB_WEAK
                                                           : STB_GLOBAL;
        if ((flags & kImport) != 0 || start.section == 0) continue;
        entry.role = Entry::Role::Csect;
        place(entry, start.section, sections_, where);
    }
    return entries;
}

}  // namespace symtype::object::xcoff
