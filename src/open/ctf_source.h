#pragma once

#include "open/typed_file.h"

namespace symtype {

/// Whether it is raw CTF, or an ELF file with some.
bool has_ctf(const Blob& image);

/// The CTF of an image that has some.
std::unique_ptr<TypeSource> open_ctf_source(const Blob& image, const OpenOptions& options);

struct CtfVerdict {
    uint32_t type_count = 0;
    std::vector<std::string> problems;
};

/// Whatever is wrong with the CTF is a problem. Throws only for a file of another format.
CtfVerdict verify_ctf(const Blob& image);

}  // namespace symtype
