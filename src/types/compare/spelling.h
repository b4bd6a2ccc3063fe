#pragma once

// gcc and clang give some things different names. None of that is a change.

#include <string>
#include <string_view>

namespace symtype {

/// One spelling for "long unsigned int" and "unsigned long", also within the arguments of a template.
std::string canonical_name(std::string_view name);

/// Whether canonical_name() could return anything but the name itself. It is far cheaper.
bool has_other_spellings(std::string_view name);

/// For the names of structs, unions, enums, typedefs and members.
inline bool same_name(std::string_view first, std::string_view second) {
    return first == second || ((has_other_spellings(first) || has_other_spellings(second)) &&
                               canonical_name(first) == canonical_name(second));
}

/// A typedef that one compiler puts where the other has none, such as __builtin_va_list.
bool is_compilers_typedef(std::string_view name);

/// The member that points to a class's virtual functions. Each compiler makes up a type for it.
inline bool is_table_pointer(std::string_view member) {
    return member.starts_with("_vptr.") || member.starts_with("_vptr$");
}

}  // namespace symtype
