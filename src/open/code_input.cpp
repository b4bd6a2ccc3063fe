#include "open/code_input.h"

#include "object/archive.h"
#include "object/debug_files.h"
#include "object/xcoff/image.h"
#include "open/btf_input.h"

namespace symtype {

CodeInput open_code(const std::string& path) {
    CodeInput input{open_file(path)};
    input.is_archive = object::is_archive(input.file);
    input.members = input.is_archive ? object::archive_members(input.file) : std::vector{input.file};
    for (const Blob& member : input.members) object::refuse_xcoff(member);
    if (object::is_big_archive(input.file)) fail(path, "is an AIX archive, whose code cannot be analysed");
    return input;
}

std::optional<code::Image> open_image(const CodeInput& input, size_t member,
                                      const std::vector<std::string>& debug_roots) {
    const Blob& bytes = input.members[member];
    if (bytes.starts_with("BC\xc0\xde"))
        fail(bytes.origin().file, "is LLVM bitcode, which holds no machine code; build it without -flto");
    if (!object::ElfFile::recognises(bytes)) {
        if (input.is_archive) return std::nullopt;
        fail(bytes.origin().file, "not an ELF file or an archive");
    }
    auto elf = std::make_shared<const object::ElfFile>(bytes);
    const bool is_stripped = !elf->relocatable() && elf->find_section(".debug_line") == nullptr;
    return code::Image(elf,
                       is_stripped ? object::DebugFileFinder(debug_roots).find_separate(*elf).file : nullptr);
}

}  // namespace symtype
