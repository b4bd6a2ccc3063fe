#pragma once

#include <memory>

#include "code/instruction.h"
#include "support/bytes.h"

namespace symtype::code {

/// Turns machine code into instructions. Each thread needs its own.
class Decoder {
public:
    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    /// Decodes the start of `bytes`, which are part of a Blob and lie at `address`.
    /// What is no instruction gives Flow::Invalid. The length is never zero.
    virtual void decode(Bytes bytes, uint64_t address, Instruction& out) = 0;
};

std::unique_ptr<Decoder> make_x86_decoder();
std::unique_ptr<Decoder> make_aarch64_decoder();

}  // namespace symtype::code
