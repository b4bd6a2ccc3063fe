#pragma once

#include "btf/draft.h"

namespace symtype::btf {

/// Which of a standalone draft's types a base already has.
struct BaseMatch {
    /// By the draft's id: the base's id, or zero.
    std::vector<uint32_t> base_ids;
    /// The draft's structs, unions and enums whose name the base gives to a different one.
    std::vector<uint32_t> rivals;
};

/// A struct, union or typedef matches if all that it reaches does, where a forward on either side matches
/// any definition of its name. Other types match if they refer to exactly the same types.
///
/// It reads the base once and follows only what the draft reaches, since kbuild does this for every module.
BaseMatch match_base(const Draft& draft, const File& base, const BaseStrings& strings);

/// The types that the base lacks, renumbered to follow the base's.
Draft subtract_base(const Draft& draft, const File& base, const BaseMatch& match);

}  // namespace symtype::btf
