#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <string>

#include "support/hash.h"
#include "types/type.h"

namespace symtype {

/// Starts the name of each member that a C header has only to give a type its size or a member its place.
inline constexpr std::string_view kPaddingPrefix = "__padding";

/// Whether a C compiler takes this as a name: it has no other characters, and is no keyword or built-in.
bool is_c_identifier(std::string_view name);
/// The name itself if it is one; otherwise a like one that is.
std::string to_c_identifier(std::string_view name);

/// One of C's name spaces. A name that is taken gets "___2", "___3" and so on, a suffix that CO-RE ignores.
class CNameSpace {
public:
    explicit CNameSpace(size_t expected) { taken_.reserve(expected); }

    /// `wanted` must outlive this, and the result lives as long.
    std::string_view claim(std::string_view wanted);

private:
    /// With the last suffix that was tried for each.
    boost::unordered_flat_map<std::string_view, uint32_t, TextHash> taken_;
    std::deque<std::string> made_up_;
};

/// C's words for an integer type: its own name where that is C's.
/// Empty if C has no type of that size.
std::string_view c_integer_name(const Type& integer, std::string_view name);

}  // namespace symtype
