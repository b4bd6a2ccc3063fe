#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace symtype::dwarf {

/// A DW_LANG_ number.
enum class Language : uint16_t { Unknown = 0, Assembly = 0x8001 };

/// By the name that pahole's --lang takes: DW_LANG_'s suffix in lower case, with `c++` and `asm`.
std::optional<Language> find_language(std::string_view name);

/// Whether names can be nested in namespaces and types. In C they cannot.
bool has_scopes(Language language);

/// The index of an array's first element, where DWARF does not say.
int64_t default_lower_bound(Language language);

}  // namespace symtype::dwarf
