#pragma once

#include "btf/verify/verify.h"
#include "open/typed_file.h"

namespace symtype {

bool holds_btf(const Blob& image);

/// The BTF of an image that has some, on its base.
std::unique_ptr<TypeSource> open_btf_source(const Blob& image, const OpenOptions& options);

struct BtfVerdict {
    btf::Rules rules = btf::Rules::Loaded;
    uint32_t type_count = 0;
    std::string base;  ///< Where it was read from; empty if the BTF is not split.
    std::vector<btf::Problem> problems;
};

/// Whatever is wrong with the BTF itself is a problem. Throws only if there is none, or its base is missing.
/// Without `rules`, those for the kind of file apply.
BtfVerdict verify_btf(const Blob& image, std::span<const std::string> bases, std::optional<btf::Rules> rules);

}  // namespace symtype
