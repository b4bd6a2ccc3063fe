#pragma once

#include "object/symbol_table.h"
#include "types/symbol_info.h"

namespace symtype {

inline bool is_code(const object::Symbol& symbol) {
    return symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
}
inline bool is_data(const object::Symbol& symbol) {
    return symbol.type == STT_OBJECT || symbol.type == STT_TLS || symbol.type == STT_COMMON;
}

/// Whether two symbols name the same code or data. An IFUNC's address is only its resolver's.
inline bool is_alias_of(const object::Symbol& symbol, const object::Symbol& other) {
    return symbol.in_section() && symbol.section == other.section && symbol.address == other.address &&
           symbol.type == other.type && symbol.size == other.size;
}

/// Of NAME@VERSION or NAME@@VERSION. Empty for a plain name.
inline std::string_view version_of(std::string_view name) {
    const size_t at = name.rfind('@');
    return at == std::string_view::npos ? std::string_view() : name.substr(at + 1);
}
inline bool is_old_version(std::string_view name) {
    return name.find('@') != std::string_view::npos && name.find("@@") == std::string_view::npos;
}
/// For two spellings of one name. NAME@VERSION is how importers spell any version, the default too.
inline bool is_in_version(std::string_view name, std::string_view wanted) {
    const std::string_view version = version_of(name);
    return name == wanted || (!version.empty() && version == version_of(wanted) && is_old_version(wanted));
}

inline std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace symtype
