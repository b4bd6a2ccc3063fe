#pragma once

#include <memory>

#include "support/bytes.h"

struct libdeflate_compressor;

namespace symtype {

/// Makes zlib streams. It keeps its tables from one to the next, so each thread needs its own.
class Deflater {
public:
    Deflater();

    void append_zlib(Bytes plain, std::vector<uint8_t>& out);

private:
    std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> state_;
};

}  // namespace symtype
