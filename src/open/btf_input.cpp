#include "open/btf_input.h"

#include "btf/base_check.h"
#include "btf/distill.h"
#include "kernel/image.h"
#include "object/xcoff/image.h"
#include "support/decompress.h"

namespace symtype {
namespace {

std::shared_ptr<const btf::File> open_sections(const BtfSections& sections,
                                               std::shared_ptr<const btf::File> base) {
    if (sections.distilled_base.empty()) {
        auto file = std::make_shared<const btf::File>(
            sections.btf, btf::File::is_split(sections.btf) ? std::move(base) : nullptr);
        if (const auto mismatch = file->base() ? btf::find_base_mismatch(*file) : std::nullopt)
            fail(file->origin().describe(), "corrupt, or not made for this base, {}: {}",
                 file->base()->origin().file, *mismatch);
        return file;
    }
    auto split = std::make_shared<const btf::File>(
        sections.btf, std::make_shared<const btf::File>(sections.distilled_base));
    return base ? btf::relocate(*split, std::move(base)) : split;
}

}  // namespace

Blob unpack_image(const Blob& packed) {
    const Blob image = kernel::unpack_boot_image(decompress_if_packed(packed));
    // A kernel's first instruction may look like XCOFF's short magic number.
    return kernel::is_flat_image(image) ? image : object::present_xcoff(image);
}

Blob unpack_file(const std::string& path) {
    return unpack_image(Blob::open(path == "-" ? "/dev/stdin" : path));
}

Blob open_file(const std::string& path) {
    const Blob image = unpack_file(path);
    return kernel::is_flat_image(image) ? kernel::btf_of_flat_image(image) : image;
}

BtfSections find_btf_sections(const Blob& image) {
    if (btf::File::recognises(image)) return {image, {}};
    if (kernel::is_flat_image(image)) return {kernel::btf_of_flat_image(image), {}};
    if (!object::ElfFile::recognises(image)) {
        fail(image.origin().describe(), "{}",
             image.empty() ? "the file is empty" : "not BTF, nor an ELF file that could hold it");
    }
    const object::ElfFile elf(image);
    if (!has_btf(elf))
        fail(elf.name(), "has no BTF: there is no {} section, or it is empty", btf::kSectionName);
    const object::Section* distilled = elf.find_section(btf::kDistilledSectionName);
    return {elf.contents(*elf.find_section(btf::kSectionName)),
            distilled != nullptr ? elf.contents(*distilled) : Blob()};
}

bool has_btf(const object::ElfFile& elf) {
    const object::Section* section = elf.find_section(btf::kSectionName);
    return section != nullptr && section->has_bytes() && section->size != 0;
}

std::shared_ptr<const btf::File> open_btf(const Blob& image, std::shared_ptr<const btf::File> base) {
    return open_sections(find_btf_sections(image), std::move(base));
}

std::vector<std::shared_ptr<const btf::File>> open_all_btf(const Blob& image,
                                                           const std::shared_ptr<const btf::File>& base) {
    BtfSections sections = find_btf_sections(image);
    if (!base && (!sections.distilled_base.empty() || btf::File::is_split(sections.btf))) {
        fail(sections.btf.origin().describe(), "this is split BTF: name its base with --base");
    }
    if (!sections.distilled_base.empty()) return {open_sections(sections, base)};
    std::vector<std::shared_ptr<const btf::File>> files;
    for (Blob& rest = sections.btf; !rest.empty();) {
        files.push_back(open_sections(sections, base));
        const size_t next =
            std::min(as_text(rest.bytes()).find_first_not_of('\0', files.back()->stored_size()), rest.size());
        rest = rest.slice(next, rest.size() - next, rest.origin());
        if (!rest.empty() && !btf::File::recognises(rest)) {
            fail(rest.origin().describe(next), "corrupt: {} bytes that are not BTF follow the BTF",
                 rest.size());
        }
    }
    return files;
}

std::shared_ptr<const btf::File> open_btf_bases(std::span<const std::string> paths) {
    std::vector<Blob> images;
    for (const std::string& path : paths) images.push_back(open_file(path));
    return open_btf_bases(images);
}

std::shared_ptr<const btf::File> open_btf_bases(std::span<const Blob> images) {
    std::shared_ptr<const btf::File> base;
    for (const Blob& image : images) {
        auto next = open_btf(image, base);
        if (next->base() != base) {
            fail(image.origin().file, "{}",
                 base ? "this is not split BTF, so it can only be the first of the bases"
                      : "this is split BTF: name its own base before it");
        }
        base = std::move(next);
    }
    return base;
}

}  // namespace symtype
