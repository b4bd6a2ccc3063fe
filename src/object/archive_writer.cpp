#include "object/archive_writer.h"

#include <ar.h>
#include <map>

#include "support/cursor.h"

namespace symtype::object {
namespace {

/// The index is the first member: a count, and for each symbol the offset of its member's header.
void update_index(const Blob& archive, const std::map<uint64_t, uint64_t>& moved, std::vector<uint8_t>& out) {
    const std::string_view first = as_text(archive.bytes()).substr(SARMAG);
    const size_t width = first.starts_with("/ ") ? 4 : first.starts_with("/SYM64/") ? 8 : 0;
    if (width == 0) return;
    Cursor cursor(archive, ByteOrder::Big, SARMAG + sizeof(ar_hdr));
    for (uint64_t count = cursor.sized(width); count != 0; --count) {
        const uint64_t place = cursor.offset();
        const auto member = moved.find(cursor.sized(width));
        if (member == moved.end() || cursor.offset() > moved.begin()->first)
            cursor.fail("corrupt archive: the symbol index names no member");
        if (width == 4 && member->second > UINT32_MAX)
            cursor.fail("the archive would outgrow its symbol index");
        store_sized(&out[place], width, member->second, ByteOrder::Big);
    }
}

}  // namespace

std::vector<uint8_t> rewrite_archive(const Blob& archive, std::span<const ArchiveMember> members) {
    const std::string_view text = as_text(archive.bytes());
    if (!archive.starts_with(ARMAG))
        fail(archive.origin().file, "is a thin archive, which holds no objects; give its members instead");
    if (text.substr(SARMAG).starts_with("#1/") || text.substr(SARMAG).starts_with("__.SYMDEF")) {
        fail(archive.origin().file, "is a BSD archive; only GNU archives can be written");
    }
    std::vector<uint8_t> out;
    const auto append = [&](Bytes bytes) { out.insert(out.end(), bytes.begin(), bytes.end()); };
    std::map<uint64_t, uint64_t> moved;
    uint64_t copied = 0;
    for (const ArchiveMember& member : members) {
        const auto body = static_cast<uint64_t>(member.old.data() - archive.data());
        append(archive.bytes().subspan(copied, body - copied));
        const uint64_t header = out.size() - sizeof(ar_hdr);
        moved[body - sizeof(ar_hdr)] = header;
        const Bytes contents = member.replacement ? Bytes(*member.replacement) : member.old.bytes();
        fmt::format_to_n(&out[header + offsetof(ar_hdr, ar_size)], sizeof ar_hdr::ar_size, "{:<10}",
                         contents.size());
        append(contents);
        if (out.size() % 2 != 0) out.push_back('\n');
        copied = std::min<uint64_t>(align_up(body + member.old.size(), 2), archive.size());
    }
    append(archive.bytes().subspan(copied));
    update_index(archive, moved, out);
    return out;
}

}  // namespace symtype::object
