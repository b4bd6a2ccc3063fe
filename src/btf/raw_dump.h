#pragma once

#include "btf/file.h"
#include "support/text_output.h"
#include "types/type.h"

namespace symtype::btf {

/// Lists records in the text of `bpftool btf dump`, which scripts parse.
void write_raw_dump(const File& file, std::span<const TypeId> types, TextOutput& out);

}  // namespace symtype::btf
