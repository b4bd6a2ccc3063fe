#pragma once

#include "support/blob.h"
#include <symtype/symtype.hpp>

namespace symtype::api::detail {

/// Encodes the files or, if there is an `image`, that alone. With `into`, the result goes there, not into
/// Encoded::bytes.
Encoded encode(const std::vector<std::string>& inputs, const std::optional<Blob>& image,
               const std::optional<std::string>& into, const EncodeOptions& options);

}  // namespace symtype::api::detail
