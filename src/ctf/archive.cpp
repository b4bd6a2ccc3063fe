#include "ctf/archive.h"

#include <algorithm>
#include <map>

#include "ctf/array_order.h"
#include "support/cursor.h"
#include "support/decompress.h"
#include "support/long_names.h"

namespace symtype::ctf {
namespace {

bool is_archive(const Blob& blob) {
    return blob.size() >= 8 && load<uint64_t>(blob.data(), ByteOrder::Little) == kArchiveMagic;
}

bool is_sun_ctf(const Blob& blob) { return blob.starts_with("\xf1\xcf") || blob.starts_with("\xcf\xf1"); }

[[noreturn]] void refuse_sun_ctf(const std::string& place) {
    throw OtherFormat(fmt::format(
        "{}: this is the CTF of illumos and FreeBSD ({}), a different format from GNU's, and cannot be read",
        place, kSunSectionName));
}

bool is_filled(const object::Section& section, std::string_view name) {
    return section.name == name && section.has_bytes() && section.size != 0;
}

Blob strings_of(const object::ElfFile& elf, uint32_t table_type) {
    const object::Section* table = elf.find_section_of_type(table_type);
    return table != nullptr ? elf.contents(elf.section(table->link)) : Blob();
}

/// `entries` is at the first of an archive's. Those that lead nowhere are refused later.
void check_stated_sizes(const Blob& archive, Cursor entries, uint64_t count, uint64_t dicts) {
    uint64_t total = 0;
    for (; count > 0; --count) {
        entries.skip(8);  // its name
        total += Dict::stated_expansion(archive, dicts + entries.u64() + 8);
    }
    check_expansion(archive, total);
}

void count_names(const Dict& dict, LongNameLimit& limit) {
    const auto count = [&](uint32_t name) { limit.count(dict.string(name)); };
    dict.for_each_record([&](uint32_t /*offset*/, Record record) {
        count(record.name());
        const bool has_fields = record.kind() == RecordKind::Struct || record.kind() == RecordKind::Union;
        for (size_t i = 0; (has_fields || record.kind() == RecordKind::Enum) && i < record.vlen(); ++i)
            count(has_fields ? record.field(i).name : record.tail(i * 2));
    });
    for (const TableParts& table : kTables) {
        const Words names = dict.words(table.index);
        for (uint32_t i = 0; i < names.size(); ++i) count(names[i]);
    }
    const Words variables = dict.words(Part::Variables);
    for (uint32_t i = 0; i < variables.size(); i += 2) count(variables[i]);
}

}  // namespace

bool Archive::recognises(const Blob& image) {
    return Dict::recognises(image) || is_archive(image) || is_sun_ctf(image);
}

bool Archive::is_in(const object::ElfFile& elf) {
    return std::ranges::any_of(elf.sections(), [](const object::Section& section) {
        return is_filled(section, kSectionName) || is_filled(section, kSunSectionName);
    });
}

Archive::Archive(const Blob& raw) : origin_(raw.origin()) {
    read_pieces(raw);
    if (entries_.empty()) fail(origin_.describe(), "has no CTF dicts");
    check_long_names();
}

Archive::Archive(std::shared_ptr<const object::ElfFile> elf, Scope scope)
    : elf_(std::move(elf)),
      scope_(scope),
      origin_{elf_->name(), std::string(kSectionName)},
      dynamic_strings_(strings_of(*elf_, SHT_DYNSYM)),
      static_strings_(strings_of(*elf_, SHT_SYMTAB)) {
    for (const object::Section& section : elf_->sections()) {
        if (is_filled(section, kSectionName)) read_pieces(elf_->contents(section));
    }
    if (entries_.empty() && elf_->find_section(kSunSectionName) != nullptr) refuse_sun_ctf(elf_->name());
    if (entries_.empty())
        fail(elf_->name(), "has no CTF: there is no {} section, or it is empty", kSectionName);
    check_long_names();
    pointer_size_ = elf_->encoding().word_size;
    const Producers producers(*elf_);
    for (Entry& entry : entries_) entry.reversed_arrays = producers.reversed_arrays(entry.dict);
}

size_t Archive::parent_count() const {
    return static_cast<size_t>(
        std::ranges::count_if(entries_, [](const Entry& entry) { return !entry.dict.is_child(); }));
}

const object::Section* Archive::symbol_table() const {
    if (!elf_) return nullptr;
    // `ld -r` asks for .dynsym though there is none. Its tables are indexed, so .symtab serves.
    const object::Section* dynamic = elf_->find_section_of_type(SHT_DYNSYM);
    return dynamic != nullptr && entries_.front().dict.has(kUsesDynamicSymbols)
               ? dynamic
               : elf_->find_section_of_type(SHT_SYMTAB);
}

void Archive::check_long_names() const {
    uint64_t size = dynamic_strings_.size() + static_strings_.size();
    bool has_some = may_have_long_name(as_text(dynamic_strings_.bytes())) ||
                    may_have_long_name(as_text(static_strings_.bytes()));
    for (const Entry& entry : entries_) {
        size += entry.dict.stored_size();
        has_some = has_some || may_have_long_name(as_text(entry.dict.bytes(Part::Strings)));
    }
    if (!has_some) return;
    LongNameLimit limit(origin_.describe(), size);
    for (const Entry& entry : entries_) count_names(entry.dict, limit);
}

void Archive::read_pieces(Blob rest) {
    const Origin whole = rest.origin();
    for (uint64_t offset = 0; !rest.empty();) {
        if (is_sun_ctf(rest)) refuse_sun_ctf(rest.origin().describe());
        const size_t first = entries_.size();
        const uint64_t size = is_archive(rest) ? read_archive(rest) : read_bare_dict(rest);
        find_parents(first);
        const size_t next = std::min(as_text(rest.bytes()).find_first_not_of('\0', size), rest.size());
        offset += next;
        if (next == rest.size()) return;
        rest = rest.slice(next, rest.size() - next, {whole.describe(offset)});
    }
}

void Archive::add_dict(std::string_view name, const Blob& blob) {
    entries_.push_back({std::string(name), Dict(blob, dynamic_strings_, static_strings_), 0});
    const Dict& dict = entries_.back().dict;
    if (dict.has(kCompressed))
        check_expansion(origin_, packed_size_ += dict.stored_size(), expanded_size_ += dict.expanded_size());
}

uint64_t Archive::read_bare_dict(const Blob& blob) {
    add_dict({}, blob);
    return entries_.back().dict.stored_size();
}

uint64_t Archive::read_archive(const Blob& blob) {
    Cursor header(blob, ByteOrder::Little, sizeof kArchiveMagic);
    const uint64_t model = header.u64();
    const uint64_t count = header.u64();
    const uint64_t names = header.u64();
    const uint64_t dicts = header.u64();
    if (model == kModelIlp32 || model == kModelLp64) pointer_size_ = model == kModelIlp32 ? 4 : 8;
    if (count > header.remaining() / kArchiveEntrySize || names > blob.size() || dicts > blob.size())
        fail(blob.origin().describe(),
             "truncated or corrupt: the CTF archive is shorter than its header says");

    check_stated_sizes(blob, header, count, dicts);

    const std::string place = blob.origin().describe();
    uint64_t end = header.offset() + count * kArchiveEntrySize;
    uint64_t total = 0;
    entries_.reserve(entries_.size() + (entries_.empty() ? count : 0));
    for (uint64_t i = 0; i < count; ++i) {
        Cursor name(blob, ByteOrder::Little, names);
        name.skip(header.u64());
        const std::string_view text = name.c_string();
        Cursor dict(blob, ByteOrder::Little, dicts);
        dict.skip(header.u64());
        dict.skip(8);  // a length, which writers do not agree on; the dict knows its own
        end = std::max(end, name.offset());
        // Only inflating tells where a dict ends, which matters if no names follow it.
        if (scope_ == Scope::Symbols && dict.offset() < names &&
            Dict::is_child_without_symbols(blob, dict.offset()))
            continue;
        add_dict(text, blob.slice(dict.offset(), dict.remaining(), {place, fmt::format("dict {}", text)}));
        const uint64_t size = entries_.back().dict.stored_size();
        end = std::max(end, dict.offset() + size);
        if ((total += size + text.size()) > blob.size()) fail(place, "corrupt: the archive's dicts overlap");
    }
    return end;
}

/// A child's parent is in its own archive, which is the entries from `first` on.
void Archive::find_parents(size_t first) {
    const auto children =
        std::stable_partition(entries_.begin() + static_cast<ptrdiff_t>(first), entries_.end(),
                              [](const Entry& entry) { return !entry.dict.is_child(); });
    std::map<std::string_view, uint32_t> parents;
    for (auto index = static_cast<uint32_t>(first); index < entries_.size(); ++index) {
        Entry& entry = entries_[index];
        if (index < children - entries_.begin()) {
            parents.emplace(entry.name, entry.parent = index);
        } else if (const auto found = parents.find(entry.dict.parent_name()); found != parents.end()) {
            entry.parent = found->second;
        } else {
            fail(entry.dict.origin().describe(), "this is a child dict, and its parent \"{}\" is missing",
                 entry.dict.parent_name());
        }
    }
}

}  // namespace symtype::ctf
