#include "ctf/array_order.h"

#include <charconv>

namespace symtype::ctf {
namespace {

constexpr std::string_view kCommentSection = ".comment";
constexpr std::string_view kNote = "symtype: CTF arrays are in source order";
/// The first gcc with -gctf, and the first that stores dimensions in the source's order.
constexpr unsigned kFirstWithCtf = 12;
constexpr unsigned kFirstCorrect = 14;

/// Of a comment such as "GCC: (Debian 12.2.0-14) 12.2.0". Zero for any other.
unsigned gcc_major_version(std::string_view comment) {
    const size_t vendor_end = comment.find(") ");
    if (!comment.starts_with("GCC: (") || vendor_end == std::string_view::npos) return 0;
    unsigned major = 0;
    std::from_chars(comment.data() + vendor_end + 2, comment.data() + comment.size(), major);
    return major;
}

}  // namespace

Producers::Producers(const object::ElfFile& elf) {
    const object::Section* section = elf.find_section(kCommentSection);
    const Blob comments = section != nullptr ? elf.contents(*section) : Blob();
    for (std::string_view rest = as_text(comments.bytes()); !rest.empty();) {
        const std::string_view comment = rest.substr(0, rest.find('\0'));
        rest.remove_prefix(std::min(comment.size() + 1, rest.size()));
        const unsigned major = gcc_major_version(comment);
        any_gcc_ |= major != 0;
        clang_ |= comment.find("clang") != std::string_view::npos;
        old_gcc_ |= major >= kFirstWithCtf && major < kFirstCorrect;
        new_gcc_ |= major >= kFirstCorrect;
        noted_ |= comment == kNote;
    }
}

bool Producers::reversed_arrays(const Dict& dict) const {
    if (!old_gcc_ || new_gcc_) return false;
    // GNU ld always sets this flag, gcc never, and we do only where we can also leave the note.
    if (dict.has(kUsesDynamicSymbols)) return !noted_;
    return !dict.has(kIndexesSorted);  // gcc never sorts, and we always do
}

void Producers::note_source_order(const object::ElfFile& elf, object::ElfEditor& editor) const {
    if (!old_gcc_ || noted_) return;
    const object::Section& section = *elf.find_section(kCommentSection);
    const Blob old = elf.contents(section);
    std::vector<uint8_t> comments(old.bytes().begin(), old.bytes().end());
    if (comments.back() != 0) comments.push_back(0);
    comments.insert(comments.end(), kNote.begin(), kNote.end());
    comments.push_back(0);
    editor.set_contents(section.index, std::move(comments));
}

}  // namespace symtype::ctf
