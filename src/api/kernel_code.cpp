#include "api/kernel_code.h"

#include "check/places.h"
#include "kernel/objtool/process.h"
#include "object/xcoff/image.h"
#include "open/btf_input.h"

namespace symtype {

std::optional<CodeReport> check_kernel_object(const Blob& file, const CheckRequest& request) {
    if (!object::ElfFile::recognises(file)) return std::nullopt;
    const auto elf = std::make_shared<const object::ElfFile>(file);
    const std::string& named = request.options.kernel;
    if (named.empty() && !objtool::is_kernel_code(*elf)) return std::nullopt;
    if (elf->find_section(".gnu.linkonce.this_module") != nullptr &&
        elf->find_section(".note.gnu.build-id") != nullptr)
        fail(elf->name(), "is a finished module, which has lost its annotations; give its .o file instead");

    objtool::Options options{.kernel = named.empty() ? objtool::guess_kernel(*elf)
                                                     : objtool::Kernel{&objtool::dialect_named(named)},
                             .stack = true,
                             .frame_pointers = request.frame_pointers,
                             .user_access = true,
                             .ibt = request.landing_pads};
    for (const std::string& name : request.options.noreturn) options.kernel.more_noreturn += ' ' + name;
    objtool::Result result = objtool::process(*elf, options);
    check::finish_findings(elf, request.options.silencer, result.findings);
    return CodeReport{
        elf->name(), std::move(result.findings), {.functions = result.functions, .analysed = result.walked}};
}

void read_orc_tables(const std::string& path, std::string_view kernel,
                     const std::function<void(const objtool::OrcRow&)>& visit) {
    const object::ElfFile elf(unpack_file(path));
    object::refuse_xcoff(elf.image());
    read_orc(elf, dialect_of_tables(elf, kernel.empty() ? nullptr : &objtool::dialect_named(kernel)), visit);
}

}  // namespace symtype
