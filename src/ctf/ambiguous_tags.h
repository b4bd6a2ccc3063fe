#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "types/type_store.h"

namespace symtype::ctf {

inline bool is_named_definition(const Type& type) { return type.is_tagged() && type.named(); }

/// The tags for which one unit has definitions that differ, in themselves or in anything that they lead to.
/// That happens after LTO or dwz, in BTF, and with types that are local to functions.
boost::unordered_flat_set<NameId> find_ambiguous_tags(const TypeStore& store);

}  // namespace symtype::ctf
