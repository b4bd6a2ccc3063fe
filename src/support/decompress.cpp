#include "support/decompress.h"

#include <algorithm>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

namespace symtype {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
constexpr std::string_view kXzMagic = "\3757zXZ\0"sv;
constexpr std::string_view kLz4Magic = "\x04\x22\x4d\x18";
constexpr std::string_view kLegacyLz4Magic = "\x02\x21\x4c\x18";

[[noreturn]] void fail_corrupt(const Blob& packed, std::string_view codec) {
    fail(packed.origin().describe(), "the {} data is truncated or corrupt", codec);
}

// Each of these returns the size of its output, or nothing if `out` is too small. They read any number
// of streams, and stop at what is none: kbuild appends the expanded size to a kernel.

std::optional<size_t> expand_deflate(const Blob& packed, Codec codec, std::span<uint8_t> out,
                                     size_t* stored_size) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!state) throw std::bad_alloc();
    const auto expand = codec == Codec::Gzip ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
    size_t total = 0;
    Bytes in = packed.bytes();
    do {  // a gzip file may have several members
        size_t read = 0;
        size_t written = 0;
        const libdeflate_result result = expand(state.get(), in.data(), in.size(), out.data() + total,
                                                out.size() - total, &read, &written);
        if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
        if (result != LIBDEFLATE_SUCCESS) fail_corrupt(packed, codec == Codec::Gzip ? "gzip" : "zlib");
        in = in.subspan(read);
        total += written;
    } while (codec == Codec::Gzip && as_text(in).starts_with("\x1f\x8b"));
    if (stored_size != nullptr) *stored_size = packed.size() - in.size();
    return total;
}

std::optional<size_t> expand_zstd(const Blob& packed, std::span<uint8_t> out) {
    const auto starts_frame = [](Bytes in) {
        return as_text(in).starts_with(kZstdMagic) ||
               (in.size() > 4 && (load<uint32_t>(in.data(), ByteOrder::Little) & ZSTD_MAGIC_SKIPPABLE_MASK) ==
                                     ZSTD_MAGIC_SKIPPABLE_START);
    };
    Bytes rest = packed.bytes();
    do {
        const size_t frame = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
        if (ZSTD_isError(frame) != 0) fail_corrupt(packed, "zstd");
        rest = rest.subspan(frame);
    } while (starts_frame(rest));
    const size_t result = ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size() - rest.size());
    if (ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall) return std::nullopt;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(result) != 0) fail_corrupt(packed, "zstd");
    return result;
}

std::optional<size_t> expand_xz(const Blob& packed, std::span<uint8_t> out) {
    lzma_stream stream = LZMA_STREAM_INIT;
    const std::unique_ptr<lzma_stream, decltype(&lzma_end)> cleanup(&stream, lzma_end);
    stream.next_out = out.data();
    stream.avail_out = out.size();
    Bytes in = packed.bytes();
    do {
        if (lzma_stream_decoder(&stream, Blob::kMaxUnpackedSize, 0) != LZMA_OK) throw std::bad_alloc();
        stream.next_in = in.data();
        stream.avail_in = in.size();
        if (const lzma_ret result = lzma_code(&stream, LZMA_FINISH); result != LZMA_STREAM_END) {
            if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
            if (stream.avail_out == 0) return std::nullopt;
            fail_corrupt(packed, "xz");
        }
        in = in.last(stream.avail_in);
        in = in.subspan(std::min(as_text(in).find_first_not_of('\0'), in.size()));
    } while (as_text(in).starts_with(kXzMagic));
    return out.size() - stream.avail_out;
}

/// The format of `lz4 -l`, which kernels use: blocks of 8 MiB, each after its compressed size.
std::optional<size_t> expand_legacy_lz4(const Blob& packed, std::span<uint8_t> out) {
    constexpr size_t kBlock = 8 << 20;
    size_t total = 0;
    for (Bytes in = packed.bytes(); in.size() > 4;) {
        const uint32_t size =
            as_text(in).starts_with(kLegacyLz4Magic) ? 0 : load<uint32_t>(in.data(), ByteOrder::Little);
        in = in.subspan(4);
        if (size == 0) continue;
        if (size > in.size() || size > 2 * kBlock) fail_corrupt(packed, "lz4");
        const size_t room = std::min(out.size() - total, kBlock);
        const int written = LZ4_decompress_safe(reinterpret_cast<const char*>(in.data()),
                                                reinterpret_cast<char*>(out.data() + total),
                                                static_cast<int>(size), static_cast<int>(room));
        if (written < 0 && room < kBlock) return std::nullopt;
        if (written < 0) fail_corrupt(packed, "lz4");
        total += static_cast<size_t>(written);
        in = in.subspan(size);
    }
    return total;
}

std::optional<size_t> expand_lz4(const Blob& packed, std::span<uint8_t> out) {
    if (packed.starts_with(kLegacyLz4Magic)) return expand_legacy_lz4(packed, out);
    LZ4F_dctx* created = nullptr;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&created, LZ4F_VERSION)) != 0) throw std::bad_alloc();
    const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> state(
        created, LZ4F_freeDecompressionContext);
    size_t total = 0;
    Bytes in = packed.bytes();
    do {
        size_t read = in.size();
        size_t written = out.size() - total;
        const size_t missing =
            LZ4F_decompress(state.get(), out.data() + total, &written, in.data(), &read, nullptr);
        total += written;
        if (missing != 0 && total == out.size()) return std::nullopt;
        if (missing != 0) fail_corrupt(packed, "lz4");
        in = in.subspan(read);
    } while (as_text(in).starts_with(kLz4Magic));
    return total;
}

/// Room that is never written costs only address space, so `capacity` may be generous.
std::optional<Blob> expand(const Blob& packed, Codec codec, size_t capacity, size_t* stored_size = nullptr) {
    std::optional<size_t> size;
    try {
        const Blob room = Blob::make(packed.origin(), capacity, [&](std::span<uint8_t> out) {
            size = codec == Codec::Zstd  ? expand_zstd(packed, out)
                   : codec == Codec::Xz  ? expand_xz(packed, out)
                   : codec == Codec::Lz4 ? expand_lz4(packed, out)
                                         : expand_deflate(packed, codec, out, stored_size);
        });
        if (!size) return std::nullopt;
        return room.slice(0, *size, packed.origin());
    } catch (const std::bad_alloc&) {
        fail(packed.origin().describe(), "out of memory while expanding {} bytes of compressed data",
             packed.size());
    }
}

Blob expand_exactly(const Blob& packed, Codec codec, uint64_t size, size_t* stored_size) {
    check_expansion(packed, size);
    const std::optional<Blob> blob = expand(packed, codec, size, stored_size);
    if (!blob || blob->size() != size)
        fail(packed.origin().describe(), "the compressed data does not expand to its stated {} bytes", size);
    return *blob;
}

}  // namespace

std::optional<Codec> detect_codec(const Blob& blob) {
    if (blob.starts_with("\x1f\x8b\x08"sv)) return Codec::Gzip;
    if (blob.starts_with(kZstdMagic)) return Codec::Zstd;
    if (blob.starts_with(kXzMagic)) return Codec::Xz;
    if (blob.starts_with(kLz4Magic) || blob.starts_with(kLegacyLz4Magic)) return Codec::Lz4;
    return std::nullopt;
}

/// Real programs and their DWARF shrink to no less than about a twentieth. A bomb goes far beyond.
uint64_t expansion_limit(uint64_t packed_size) {
    constexpr uint64_t kRatio = 128;
    constexpr uint64_t kAlwaysAllowed = 128 << 20;
    return std::clamp(packed_size * kRatio, kAlwaysAllowed, Blob::kMaxUnpackedSize);
}

void check_expansion(const Blob& packed, uint64_t size) {
    if (size <= expansion_limit(packed.size())) return;
    fail(packed.origin().describe(),
         "{} bytes of compressed data expand past their limit of {} MiB; if that is intended, decompress "
         "them first",
         packed.size(), expansion_limit(packed.size()) >> 20);
}

Blob decompress_exactly(const Blob& packed, Codec codec, uint64_t size) {
    return expand_exactly(packed, codec, size, nullptr);
}

Inflated inflate_prefix(const Blob& packed, uint64_t size) {
    Inflated result;
    result.blob = expand_exactly(packed, Codec::Zlib, size, &result.stored_size);
    return result;
}

Blob decompress_if_packed(const Blob& file) {
    const std::optional<Codec> codec = detect_codec(file);
    if (!codec) return file;
    // Room for the whole limit would not be had under a cap on memory. Nearly all files fit the first try.
    for (uint64_t room = std::max<uint64_t>(file.size() * 16, 8 << 20);; room *= 16) {
        room = std::min(room, expansion_limit(file.size()));
        if (const std::optional<Blob> blob = expand(file, *codec, room)) return *blob;
        check_expansion(file, room + 1);
    }
}

}  // namespace symtype
