#include "support/decompress.h"

#include <algorithm>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

namespace symtype {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void fail_corrupt(const Blob& packed, std::string_view codec) {
    fail(packed.origin().describe(), "the {} data is truncated or corrupt", codec);
}

// Each of these returns the size of its output, or nothing if `out` is too small.

std::optional<size_t> expand_deflate(const Blob& packed, Codec codec, std::span<uint8_t> out) {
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
    return total;
}

std::optional<size_t> expand_zstd(const Blob& packed, std::span<uint8_t> out) {
    const size_t result = ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size());
    if (ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall) return std::nullopt;
    if (ZSTD_isError(result) != 0) fail_corrupt(packed, "zstd");
    return result;
}

std::optional<size_t> expand_xz(const Blob& packed, std::span<uint8_t> out) {
    uint64_t memory_limit = Blob::kMaxUnpackedSize;
    size_t read = 0;
    size_t written = 0;
    const lzma_ret result =
        lzma_stream_buffer_decode(&memory_limit, LZMA_CONCATENATED, nullptr, packed.data(), &read,
                                  packed.size(), out.data(), &written, out.size());
    if (result == LZMA_BUF_ERROR) return std::nullopt;
    if (result != LZMA_OK) fail_corrupt(packed, "xz");
    return written;
}

/// Room that is never written costs nothing, so `capacity` may be generous.
std::optional<Blob> expand(const Blob& packed, Codec codec, size_t capacity) {
    std::optional<size_t> size;
    const Blob room = Blob::make(packed.origin(), capacity, [&](std::span<uint8_t> out) {
        size = codec == Codec::Zstd ? expand_zstd(packed, out)
               : codec == Codec::Xz ? expand_xz(packed, out)
                                    : expand_deflate(packed, codec, out);
    });
    if (!size) return std::nullopt;
    return room.slice(0, *size, packed.origin());
}

[[noreturn]] void fail_too_large(const Blob& packed) {
    fail(packed.origin().describe(), "the compressed data expands past the limit of 16 GiB");
}

}  // namespace

std::optional<Codec> detect_codec(const Blob& blob) {
    if (blob.starts_with("\x1f\x8b\x08"sv)) return Codec::Gzip;
    if (blob.starts_with("\x28\xb5\x2f\xfd"sv)) return Codec::Zstd;
    if (blob.starts_with("\3757zXZ\0"sv)) return Codec::Xz;
    return std::nullopt;
}

Blob decompress_exactly(const Blob& packed, Codec codec, uint64_t size) {
    if (size > Blob::kMaxUnpackedSize) fail_too_large(packed);
    const std::optional<Blob> blob = expand(packed, codec, size);
    if (!blob || blob->size() != size) {
        fail(packed.origin().describe(), "the compressed data does not expand to its stated {} bytes", size);
    }
    return *blob;
}

Blob decompress_if_packed(const Blob& file) {
    const std::optional<Codec> codec = detect_codec(file);
    if (!codec) return file;
    for (uint64_t capacity = file.size() * 32;; capacity *= 8) {
        capacity = std::min(capacity, Blob::kMaxUnpackedSize);
        if (const std::optional<Blob> blob = expand(file, *codec, capacity)) return *blob;
        if (capacity == Blob::kMaxUnpackedSize) fail_too_large(file);
    }
}

}  // namespace symtype
