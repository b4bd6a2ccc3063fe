#include "support/compress.h"

#include <libdeflate.h>

namespace symtype {
namespace {

constexpr int kLevel = 6;

}  // namespace

Deflater::Deflater() : state_(libdeflate_alloc_compressor(kLevel), libdeflate_free_compressor) {
    if (!state_) throw std::bad_alloc();
}

void Deflater::append_zlib(Bytes plain, std::vector<uint8_t>& out) {
    const size_t start = out.size();
    const size_t room = libdeflate_zlib_compress_bound(state_.get(), plain.size());
    out.resize(start + room);
    out.resize(start +
               libdeflate_zlib_compress(state_.get(), plain.data(), plain.size(), out.data() + start, room));
}

}  // namespace symtype
