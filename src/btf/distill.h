#pragma once

// A module built outside the kernel's tree must load into later builds of that kernel, whose type ids differ.
// So it carries a *distilled base*: the names and sizes of the base types that it uses. At load time it is
// *relocated*: each of those is looked up in the real base.

#include "btf/draft.h"

namespace symtype::btf {

struct Distilled {
    Draft base;
    Draft split;
};

/// Rebases a split draft on a distilled form of its base. Base types that have no name to be found by, and
/// typedefs, are copied into the split part.
Distilled distill(const Draft& split, const File& base, NameTable& names);

/// Rebases split BTF from its distilled base onto a real one. Throws if a type has no match there, or two.
std::shared_ptr<const File> relocate(const File& split, std::shared_ptr<const File> real_base);

}  // namespace symtype::btf
