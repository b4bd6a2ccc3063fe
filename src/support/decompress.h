#pragma once

#include <optional>

#include "support/blob.h"

namespace symtype {

enum class Codec : uint8_t { Zlib, Gzip, Zstd, Xz, Lz4 };

/// Recognises a compressed file by its first bytes. A bare zlib stream has no reliable mark.
std::optional<Codec> detect_codec(const Blob& blob);

/// 128 times as much, but at least 128 MiB. The functions below keep to it, also for each start of a
/// stream, so that a bomb is stopped early whatever its size.
uint64_t expansion_limit(uint64_t packed_size);
/// Throws if `size` is past the limit. A file that holds many streams must check their sum.
void check_expansion(const Origin& origin, uint64_t packed_size, uint64_t size);
inline void check_expansion(const Blob& packed, uint64_t size) {
    check_expansion(packed.origin(), packed.size(), size);
}

/// Expands a stream whose container states the expanded size: zlib or zstd.
Blob decompress_exactly(const Blob& packed, Codec codec, uint64_t size);

struct Inflated {
    Blob blob;
    size_t stored_size = 0;
};
/// Expands the zlib stream at the start of `packed` to exactly `size` bytes, and tells how long it was.
Inflated inflate_prefix(const Blob& packed, uint64_t size);

/// Expands a whole compressed file: gzip, zstd, xz or lz4. Anything else is returned as it is.
Blob decompress_if_packed(const Blob& file);

}  // namespace symtype
