#include "support/decompress.h"

#include <algorithm>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#define ZSTD_STATIC_LINKING_ONLY  // for the number of ZSTD_d_stableOutBuffer
#include <zstd.h>
#include <zstd_errors.h>

namespace symtype {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
constexpr std::string_view kXzMagic = "\3757zXZ\0"sv;
constexpr std::string_view kLz4Magic = "\x04\x22\x4d\x18";
constexpr std::string_view kLegacyLz4Magic = "\x02\x21\x4c\x18";

/// Real programs and their DWARF shrink to no less than about a twentieth, and nearly all to over a
/// sixteenth.
constexpr uint64_t kUsualRatio = 16;
constexpr uint64_t kMaxRatio = 128;
constexpr uint64_t kAlwaysAllowed = 128 << 20;

[[noreturn]] void fail_corrupt(const Blob& packed, std::string_view codec) {
    fail(packed.origin().describe(), "the {} data is truncated or corrupt", codec);
}

/// Throws if what comes before `unread` bytes at the end has expanded too much.
void check_progress(const Blob& packed, size_t unread, size_t written) {
    check_expansion(packed.origin(), packed.size() - unread, written);
}

struct Inflation {
    libdeflate_result result = LIBDEFLATE_SUCCESS;
    size_t read = 0;
    size_t written = 0;
};

Inflation inflate(Bytes in, Codec codec, std::span<uint8_t> out) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!state) throw std::bad_alloc();
    const auto expand = codec == Codec::Gzip ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
    Inflation all;
    do {  // a gzip file may have several members
        Inflation one;
        all.result = expand(state.get(), in.data() + all.read, in.size() - all.read, out.data() + all.written,
                            out.size() - all.written, &one.read, &one.written);
        all.read += one.read;
        all.written += one.written;
    } while (all.result == LIBDEFLATE_SUCCESS && codec == Codec::Gzip &&
             as_text(in.subspan(all.read)).starts_with("\x1f\x8b"));
    return all;
}

/// The frames at the start. Any skippable ones among them count.
std::vector<Bytes> zstd_frames(const Blob& packed) {
    const auto starts_frame = [](Bytes in) {
        return as_text(in).starts_with(kZstdMagic) ||
               (in.size() > 4 && (load<uint32_t>(in.data(), ByteOrder::Little) & ZSTD_MAGIC_SKIPPABLE_MASK) ==
                                     ZSTD_MAGIC_SKIPPABLE_START);
    };
    std::vector<Bytes> frames;
    Bytes rest = packed.bytes();
    do {
        const size_t size = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
        if (ZSTD_isError(size) != 0) fail_corrupt(packed, "zstd");
        frames.push_back(rest.first(size));
        rest = rest.subspan(size);
    } while (starts_frame(rest));
    return frames;
}

/// What the indexes say, from the last stream back, as far as they can be read.
uint64_t stated_xz_size(Bytes in) {
    uint64_t total = 0;
    if (in.size() > 4 && !as_text(in).ends_with("YZ"))
        in = in.first(in.size() - 4);  // padding, or kbuild's size
    for (;;) {
        in = in.first(as_text(in).find_last_not_of('\0') + 1);
        lzma_stream_flags footer{};
        if (in.size() < LZMA_STREAM_HEADER_SIZE ||
            lzma_stream_footer_decode(&footer, in.last(LZMA_STREAM_HEADER_SIZE).data()) != LZMA_OK ||
            footer.backward_size > in.size() - LZMA_STREAM_HEADER_SIZE)
            return total;
        const Bytes stored = in.last(footer.backward_size + LZMA_STREAM_HEADER_SIZE);
        lzma_index* index = nullptr;
        uint64_t memory = 16 << 20;
        size_t at = 0;
        if (lzma_index_buffer_decode(&index, &memory, nullptr, stored.data(), &at, stored.size()) != LZMA_OK)
            return total;
        total += std::min(lzma_index_uncompressed_size(index), Blob::kMaxUnpackedSize + 1);
        in = in.first(in.size() - std::min<uint64_t>(lzma_index_stream_size(index), in.size()));
        lzma_index_end(index, nullptr);
    }
}

/// The least that a file expands to, if it is honest. Zero if it does not say.
uint64_t stated_size(const Blob& file, Codec codec) {
    if (codec != Codec::Zstd) return codec == Codec::Xz ? stated_xz_size(file.bytes()) : 0;
    uint64_t total = 0;
    for (const Bytes frame : zstd_frames(file)) {
        const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
        if (size < ZSTD_CONTENTSIZE_ERROR) total += std::min(size, Blob::kMaxUnpackedSize + 1);
    }
    return total;
}

// Each of these returns the size of its output, or nothing if `out` is too small. They read any number
// of streams, and stop at what is none: kbuild appends the expanded size to a kernel.

std::optional<size_t> expand_deflate(const Blob& packed, Codec codec, std::span<uint8_t> out,
                                     size_t* stored_size) {
    // libdeflate cannot pause. So where there is unusually much room, it first gets ever longer starts.
    for (size_t start = kAlwaysAllowed / kMaxRatio;
         out.size() > packed.size() * kUsualRatio && start < packed.size() &&
         expansion_limit(start) < out.size();
         start *= 2) {
        const uint64_t limit = expansion_limit(start);
        if (inflate(packed.bytes().first(start), codec, out.first(limit)).result ==
            LIBDEFLATE_INSUFFICIENT_SPACE)
            check_expansion(packed.origin(), start, limit + 1);
    }
    const Inflation all = inflate(packed.bytes(), codec, out);
    if (all.result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
    if (all.result != LIBDEFLATE_SUCCESS) fail_corrupt(packed, codec == Codec::Gzip ? "gzip" : "zlib");
    if (stored_size != nullptr) *stored_size = all.read;
    return all.written;
}

std::optional<size_t> expand_zstd(const Blob& packed, std::span<uint8_t> out) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!state) throw std::bad_alloc();
    // The output serves as the window, so one of any size needs no memory.
    ZSTD_DCtx_setParameter(state.get(), ZSTD_d_stableOutBuffer, 1);
    ZSTD_DCtx_setParameter(state.get(), ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    for (const Bytes frame : zstd_frames(packed)) {
        // It gets what it asks for, which is a block at a time.
        ZSTD_inBuffer input{frame.data(), 0, 0};
        for (size_t wanted = 1; wanted != 0;) {
            const size_t earlier = input.pos;
            input.size = std::min(input.pos + wanted, frame.size());
            wanted = ZSTD_decompressStream(state.get(), &output, &input);
            if (ZSTD_getErrorCode(wanted) == ZSTD_error_dstSize_tooSmall) return std::nullopt;
            if (ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation) throw std::bad_alloc();
            if (ZSTD_isError(wanted) != 0 || input.pos == earlier) fail_corrupt(packed, "zstd");
            check_progress(packed,
                           packed.size() - static_cast<size_t>(frame.data() - packed.data()) - input.pos,
                           output.pos);
        }
    }
    return output.pos;
}

std::optional<size_t> expand_xz(const Blob& packed, std::span<uint8_t> out) {
    constexpr size_t kStep = 4 << 20;
    lzma_stream stream = LZMA_STREAM_INIT;
    const std::unique_ptr<lzma_stream, decltype(&lzma_end)> cleanup(&stream, lzma_end);
    stream.next_out = out.data();
    size_t total = 0;
    Bytes in = packed.bytes();
    do {
        if (lzma_stream_decoder(&stream, Blob::kMaxUnpackedSize, 0) != LZMA_OK) throw std::bad_alloc();
        stream.next_in = in.data();
        stream.avail_in = in.size();
        for (lzma_ret result = LZMA_OK; result != LZMA_STREAM_END;) {
            stream.avail_out = std::min(out.size() - total, kStep);
            result = lzma_code(&stream, LZMA_FINISH);
            total = static_cast<size_t>(stream.next_out - out.data());
            check_progress(packed, stream.avail_in, total);
            if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
            if (result != LZMA_STREAM_END && total == out.size()) return std::nullopt;
            if (result != LZMA_STREAM_END && result != LZMA_OK) fail_corrupt(packed, "xz");
        }
        in = in.last(stream.avail_in);
        in = in.subspan(std::min(as_text(in).find_first_not_of('\0'), in.size()));
    } while (as_text(in).starts_with(kXzMagic));
    return total;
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
        check_progress(packed, in.size(), total);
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
    // It gets what it asks for, which is a block at a time. It asks for nothing at the end of a frame.
    for (size_t wanted = 0; wanted != 0 || as_text(in).starts_with(kLz4Magic);) {
        size_t read = std::min(std::max<size_t>(wanted, 1), in.size());
        size_t written = out.size() - total;
        wanted = LZ4F_decompress(state.get(), out.data() + total, &written, in.data(), &read, nullptr);
        total += written;
        in = in.subspan(read);
        check_progress(packed, in.size(), total);
        if (wanted != 0 && read + written == 0 && total == out.size()) return std::nullopt;
        if (LZ4F_isError(wanted) != 0 || read + written == 0) fail_corrupt(packed, "lz4");
    }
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

/// Throws if the file says that it is past the limit.
uint64_t first_room(const Blob& file, Codec codec) {
    constexpr uint64_t kLeast = 8 << 20;
    const uint64_t stated = stated_size(file, codec);
    check_expansion(file, stated);
    if (stated >= file.size()) return std::max(stated + 1, kLeast);
    const uint64_t usual = std::max(file.size() * kUsualRatio, kLeast);
    if (codec != Codec::Gzip || usual <= kAlwaysAllowed) return usual;
    // gzip ends in the size of its last member, modulo 4 GiB. Other bytes may follow, so it is only a hint.
    const uint64_t hint = load<uint32_t>(file.bytes().last(4).data(), ByteOrder::Little);
    const bool is_suspect = hint < file.size() || hint > usual;
    return is_suspect ? usual + 1 : usual;  // any more than is usual has its starts tried first
}

}  // namespace

std::optional<Codec> detect_codec(const Blob& blob) {
    if (blob.starts_with("\x1f\x8b\x08"sv)) return Codec::Gzip;
    if (blob.starts_with(kZstdMagic)) return Codec::Zstd;
    if (blob.starts_with(kXzMagic)) return Codec::Xz;
    if (blob.starts_with(kLz4Magic) || blob.starts_with(kLegacyLz4Magic)) return Codec::Lz4;
    return std::nullopt;
}

uint64_t expansion_limit(uint64_t packed_size) {
    return std::clamp(packed_size * kMaxRatio, kAlwaysAllowed, Blob::kMaxUnpackedSize);
}

void check_expansion(const Origin& origin, uint64_t packed_size, uint64_t size) {
    if (size <= expansion_limit(packed_size)) return;
    fail(origin.describe(),
         "{} bytes of compressed data expand past their limit of {} MiB; if that is intended, decompress "
         "them first",
         packed_size, expansion_limit(packed_size) >> 20);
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
    for (uint64_t room = first_room(file, *codec);; room *= kUsualRatio) {
        room = std::min(room, expansion_limit(file.size()));
        if (const std::optional<Blob> blob = expand(file, *codec, room)) return *blob;
        check_expansion(file, room + 1);
    }
}

}  // namespace symtype
