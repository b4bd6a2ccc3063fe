#include "object/archive.h"

#include <algorithm>
#include <ar.h>
#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "object/expansion.h"
#include "object/xcoff/file.h"
#include "object/xcoff/image.h"
#include "support/cursor.h"
#include "support/decompress.h"

namespace symtype::object {
namespace {

constexpr std::string_view kThinMagic = "!<thin>\n";
constexpr std::string_view kBigMagic = "<bigaf>\n";

std::string_view trim_end(std::string_view text, char padding) {
    return text.substr(0, text.find_last_not_of(padding) + 1);
}

uint64_t parse_number(std::string_view text, const Cursor& where) {
    uint64_t value = 0;
    if (std::from_chars(text.begin(), text.end(), value).ec != std::errc()) {
        where.fail("corrupt archive member header: '{}' is not a number", text);
    }
    return value;
}

Blob member_of(const Blob& archive, std::string_view name, const Cursor& body) {
    return archive.slice(body.offset(), body.remaining(),
                         {fmt::format("{}({})", archive.origin().file, name)});
}

/// The members form a linked list, in any order within the file.
std::vector<Blob> big_members(const Blob& image) {
    constexpr size_t kOffsetSize = 20;
    const auto read_number = [](Cursor& cursor, size_t size) {
        const Cursor start = cursor;
        return parse_number(as_text(cursor.take(size)), start);
    };
    Cursor header(image, kHostOrder, kBigMagic.size());
    header.skip(3 * kOffsetSize);  // where the indices are
    uint64_t next = read_number(header, kOffsetSize);
    const uint64_t last = read_number(header, kOffsetSize);
    std::vector<Blob> members;
    for (uint64_t used = 0; next != 0;) {
        Cursor cursor(image, kHostOrder, next);
        const Cursor start = cursor;
        const uint64_t size = read_number(cursor, kOffsetSize);
        next = read_number(cursor, kOffsetSize);
        cursor.skip(kOffsetSize + size_t{4} * 12);  // the previous member; date, owner, group and mode
        const std::string_view name = as_text(cursor.take(read_number(cursor, 4)));
        cursor.skip(name.size() % 2);
        if (as_text(cursor.take(2)) != ARFMAG) start.fail("corrupt archive: no member header here");
        members.push_back(member_of(image, name, cursor.split(size)));
        used += cursor.offset() - start.offset();
        if (used > image.size()) start.fail("corrupt archive: its members overlap or form a cycle");
        if (start.offset() == last) return members;
    }
    if (last != 0) header.fail("corrupt archive: the list of members ends before its last");
    return members;
}

uint8_t default_word_size() {
    const char* mode = secure_getenv("OBJECT_MODE");
    return mode != nullptr && std::string_view(mode) == "32" ? 4 : 8;
}

void keep_one_width(std::vector<Blob>& members, uint8_t wanted) {
    if (std::ranges::find(members, wanted, xcoff::File::word_size_of) == members.end()) return;
    std::erase_if(members, [&](const Blob& member) {
        const uint8_t word_size = xcoff::File::word_size_of(member);
        return word_size != 0 && word_size != wanted;
    });
}

Blob open_member(const std::filesystem::path& thin_archive, std::string_view name) {
    const std::filesystem::path path = thin_archive.parent_path() / name;
    // A device or a pipe might never end.
    std::error_code ignored;
    if (std::filesystem::is_other(path, ignored))
        fail(thin_archive.string(), "its member {} is not a regular file", name);
    return Blob::open(path);
}

/// Otherwise each member would have the room that even the smallest file is allowed.
void check_expansion_of_members(const Blob& archive, std::span<const Blob> members) {
    uint64_t total = 0;
    for (const Blob& member : members)
        total += ElfFile::recognises(member) ? expanded_size(ElfFile(member)) : 0;
    check_expansion(archive, total);
}

/// Only the index of symbols shows that an archive was cut between two members.
void check_index(const Blob& image, Bytes index, size_t width) {
    Cursor cursor(image, ByteOrder::Big, index);
    for (uint64_t count = cursor.done() ? 0 : cursor.sized(width); count > 0; --count) {
        if (const uint64_t member = cursor.sized(width); member >= image.size())
            cursor.fail("truncated archive: its index lists a member at {:#x}, past the end", member + 0);
    }
}

std::vector<Blob> common_members(const Blob& image) {
    const std::string& path = image.origin().file;
    const bool thin = image.starts_with(kThinMagic);
    std::vector<Blob> members;
    std::string_view long_names;
    for (Cursor cursor(image, kHostOrder, SARMAG); !cursor.done();) {
        const Cursor start = cursor;
        const std::string_view header = as_text(cursor.take(sizeof(ar_hdr)));
        if (!header.ends_with(ARFMAG)) start.fail("corrupt archive: no member header here");
        std::string_view name = trim_end(header.substr(0, sizeof ar_hdr::ar_name), ' ');
        const uint64_t size =
            parse_number(header.substr(offsetof(ar_hdr, ar_size), sizeof ar_hdr::ar_size), start);
        const bool is_table = name == "/" || name == "//" || name == "/SYM64/";
        Cursor body = cursor.split(thin && !is_table ? 0 : size);
        if (cursor.offset() % 2 != 0 && !cursor.done()) cursor.skip(1);

        if (name == "//") {
            long_names = as_text(body.take(size));
        } else if (is_table && start.offset() == SARMAG) {
            check_index(image, body.take(size), name == "/" ? 4 : 8);
        }
        if (is_table) continue;
        if (name.starts_with("#1/")) {
            name = trim_end(as_text(body.take(parse_number(name.substr(3), start))), '\0');
        } else if (name.starts_with('/')) {
            const uint64_t offset = parse_number(name.substr(1), start);
            if (offset >= long_names.size()) start.fail("corrupt archive: the member's name is missing");
            name = long_names.substr(offset, long_names.find('\n', offset) - offset);
        }
        name = trim_end(name, '/');
        if (name.starts_with("__.SYMDEF")) continue;
        members.push_back(thin ? open_member(path, name) : member_of(image, name, body));
    }
    return members;
}

}  // namespace

bool is_big_archive(const Blob& image) { return image.starts_with(kBigMagic); }

bool is_archive(const Blob& image) {
    return image.starts_with(ARMAG) || image.starts_with(kThinMagic) || is_big_archive(image);
}

std::vector<Blob> archive_members(const Blob& image, uint8_t word_size) {
    std::vector<Blob> members = is_big_archive(image) ? big_members(image) : common_members(image);
    if (!image.starts_with(kThinMagic)) check_expansion_of_members(image, members);
    keep_one_width(members, word_size != 0 ? word_size : default_word_size());
    for (Blob& member : members) member = present_xcoff(member);
    return members;
}

}  // namespace symtype::object
