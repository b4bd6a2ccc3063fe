#include "object/notes.h"

#include "support/cursor.h"

namespace symtype::object {

void for_each_note(const ElfFile& file, std::string_view owner, uint32_t type,
                   const std::function<void(const Blob&)>& visit) {
    for (const Section& section : file.sections()) {
        if (section.type == SHT_NOTE)
            for_each_note(file.contents(section), file.order(), section.alignment, owner, type, visit);
    }
}

void for_each_note(const Blob& notes, ByteOrder order, uint64_t alignment, std::string_view owner,
                   uint32_t type, const std::function<void(const Blob&)>& visit) {
    constexpr size_t kNoteHeaderSize = 12;
    if (alignment != 8) alignment = 4;
    for (uint64_t at = 0; fits(at, kNoteHeaderSize, notes.size());) {
        Cursor note(notes, order, at);
        const uint32_t name_size = note.u32();
        const uint32_t size = note.u32();
        const uint32_t note_type = note.u32();
        const uint64_t start = align_up(note.offset() + name_size, alignment);
        if (!fits(start, size, notes.size())) break;
        const std::string_view name = as_text(note.take(name_size));
        if (note_type == type && name.substr(0, name.find('\0')) == owner) {
            visit(notes.slice(start, size, notes.origin()));
        }
        at = align_up(start + size, alignment);
    }
}

}  // namespace symtype::object
