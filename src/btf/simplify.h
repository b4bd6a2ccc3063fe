#pragma once

#include "types/dedup/unit.h"

namespace symtype::btf {

/// Kinds that came after the first BTF, and that an old kernel would refuse.
struct Features {
    bool floats = true;
    bool enum64 = true;
    bool decl_tags = true;
    bool type_tags = true;
};

/// Rewrites what BTF has no kind for into something of the same size and layout. This comes before
/// deduplication, so that types which BTF cannot tell apart are merged. docs/btf.md lists the rewrites.
void simplify(Unit& unit, Features features);

}  // namespace symtype::btf
