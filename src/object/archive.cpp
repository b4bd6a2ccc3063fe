#include "object/archive.h"

#include <ar.h>
#include <charconv>
#include <filesystem>

#include "support/cursor.h"

namespace symtype::object {
namespace {

constexpr std::string_view kThinMagic = "!<thin>\n";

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

}  // namespace

bool is_archive(const Blob& image) { return image.starts_with(ARMAG) || image.starts_with(kThinMagic); }

std::vector<Blob> archive_members(const Blob& image) {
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

        if (name == "//") long_names = as_text(body.take(size));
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
        members.push_back(
            thin ? Blob::open(std::filesystem::path(path).parent_path() / name)
                 : image.slice(body.offset(), body.remaining(), {fmt::format("{}({})", path, name)}));
    }
    return members;
}

}  // namespace symtype::object
