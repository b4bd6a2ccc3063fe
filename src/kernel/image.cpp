#include "kernel/image.h"

#include "btf/file.h"
#include "support/cursor.h"
#include "support/decompress.h"
#include "support/string_scan.h"

namespace symtype::kernel {
namespace {

using namespace std::string_view_literals;

bool has_mark(const Blob& file, size_t offset, std::string_view mark) {
    return offset <= file.size() && as_text(file.bytes()).substr(offset).starts_with(mark);
}

uint32_t word_at(const Blob& file, uint64_t offset) { return Cursor(file, ByteOrder::Little, offset).u32(); }

/// The offsets are those of Linux's x86 boot protocol.
Blob bzimage_payload(const Blob& file) {
    constexpr uint64_t kSector = 512;
    if (Cursor(file, ByteOrder::Little, 0x206).u16() < 0x208)
        fail(file.origin().file, "this boot image is from before Linux 2.6.26, and has no types");
    const uint8_t setup_sectors = file.data()[0x1f1];
    const uint64_t start = ((setup_sectors == 0 ? 4U : setup_sectors) + 1) * kSector + word_at(file, 0x248);
    return file.slice(start, word_at(file, 0x24c), file.origin());
}

/// The size of the BTF that starts here, or zero if this is just its magic number among other data.
uint64_t btf_size_at(Bytes bytes, ByteOrder order) {
    if (bytes.size() < btf::kLayoutHeaderSize) return 0;
    const auto field = [&](size_t index) -> uint64_t { return load<uint32_t>(&bytes[index * 4], order); };
    const uint64_t header = field(1);
    const uint64_t layout = header >= btf::kLayoutHeaderSize ? field(7) : 0;
    const uint64_t size = header + field(3) + layout + field(5);
    const bool tiles = field(2) == 0 && field(3) != 0 && field(5) != 0 &&
                       (field(4) == field(3) || field(4) == field(3) + layout);
    return header >= btf::kShortHeaderSize && tiles && size <= bytes.size() && bytes[header + field(4)] == 0
               ? size
               : 0;
}

std::string first_word(std::string_view text) {
    return std::string(text.substr(0, text.find_first_of(" \0"sv)));
}

}  // namespace

Blob unpack_boot_image(const Blob& file) {
    const bool is_zboot = has_mark(file, 0, "MZ") && has_mark(file, 4, "zimg");
    if (!is_zboot && !has_mark(file, 0x1fe, "\x55\xaa"sv)) return file;
    if (!is_zboot && (!has_mark(file, 0x202, "HdrS") || object::ElfFile::recognises(file))) return file;
    const Blob payload =
        is_zboot ? file.slice(word_at(file, 8), word_at(file, 12), file.origin()) : bzimage_payload(file);
    if (!detect_codec(payload) && !object::ElfFile::recognises(payload)) {
        const std::string_view method = payload.starts_with("BZh")        ? "bzip2"
                                        : payload.starts_with("\x89LZO")  ? "lzo"
                                        : payload.starts_with("\x5d\0"sv) ? "lzma"
                                                                          : "an unknown method";
        fail(file.origin().file, "the kernel is compressed with {}; gzip, xz, zstd and lz4 are supported",
             method);
    }
    return decompress_if_packed(payload);
}

bool is_flat_image(const Blob& image) {
    return (has_mark(image, 0x38, "ARM\x64") || has_mark(image, 0x38, "RSC\x05")) &&
           !btf::File::recognises(image);
}

Blob btf_of_flat_image(const Blob& image) {
    // A kernel may also embed BPF programs, whose BTF is far smaller than its own.
    uint64_t best_start = 0;
    uint64_t best_size = 0;
    for (const ByteOrder order : {ByteOrder::Little, ByteOrder::Big}) {
        const std::string_view magic = order == ByteOrder::Little ? "\x9f\xeb\x01\0"sv : "\xeb\x9f\x01\0"sv;
        for (size_t at = 0; (at = find_bytes(as_text(image.bytes()), magic, at)) != std::string_view::npos;
             ++at) {
            const uint64_t size = btf_size_at(image.bytes().subspan(at), order);
            if (size > best_size) std::tie(best_start, best_size) = std::pair(at, size);
        }
    }
    if (best_size == 0)
        fail(image.origin().file, "this kernel has no BTF; was it built with CONFIG_DEBUG_INFO_BTF?");
    return image.slice(best_start, best_size, {image.origin().file, std::string(btf::kSectionName)});
}

std::string release_of_kernel(const Blob& image) {
    constexpr std::string_view kBanner = "Linux version ";
    Blob data;
    if (object::ElfFile::recognises(image)) {
        const object::ElfFile elf(image);
        if (const object::Section* section = elf.find_section(".rodata");
            section != nullptr && !elf.relocatable())
            data = elf.contents(*section);
    } else if (is_flat_image(image)) {
        data = image;
    }
    const std::string_view text = as_text(data.bytes());
    for (size_t at = 0; (at = find_bytes(text, kBanner, at)) != std::string_view::npos; ++at) {
        const std::string_view rest = text.substr(at + kBanner.size(), 128);
        std::string release = first_word(rest);
        // Drivers have messages that start alike.
        if (!release.empty() && release[0] >= '0' && release[0] <= '9' &&
            rest.substr(release.size()).starts_with(" ("))
            return release;
    }
    return {};
}

std::string module_info(const object::ElfFile& module, std::string_view key) {
    const std::string prefix = std::string(key) + '=';
    const object::Section* section = module.find_section(".modinfo");
    const Blob info = section != nullptr ? module.contents(*section) : Blob();
    const std::string_view text = as_text(info.bytes());
    for (size_t at = 0; (at = text.find(prefix, at)) != std::string_view::npos; ++at) {
        const std::string_view rest = text.substr(at + prefix.size());
        if (at == 0 || text[at - 1] == '\0') return std::string(rest.substr(0, rest.find('\0')));
    }
    return {};
}

std::string release_of_module(const object::ElfFile& module) {
    return first_word(module_info(module, "vermagic"));
}

}  // namespace symtype::kernel
