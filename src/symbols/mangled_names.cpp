#include "symbols/mangled_names.h"

#include <boost/algorithm/string/erase.hpp>
#include <boost/core/demangle.hpp>

#include "object/symbol_table.h"
#include "types/symbol_info.h"

namespace symtype {
namespace {

/// Without parameters and ABI tags.
std::string qualified_name_of(const std::string& symbol) {
    std::string text =
        boost::erase_all_copy(boost::core::demangle(symbol.c_str()), "(anonymous namespace)::");
    // What follows a function's parameters is one of its statics.
    if (text.find(")::") != std::string::npos) return {};
    return text.substr(0, text.find_first_of("(["));
}

}  // namespace

std::set<std::string> mangled_names_of(const object::ElfFile& file, std::string_view qualified_name) {
    const std::string_view last = qualified_name.substr(qualified_name.rfind(':') + 1);
    const std::string part = fmt::format("{}{}", last.size(), last);
    const object::SymbolTable table(file);
    std::set<std::string> names;
    for (uint32_t index = 1; index < table.size(); ++index) {
        const std::string_view name = table.name_at(index);
        if (!name.starts_with("_Z") || name.find(part) == std::string_view::npos) continue;
        std::string stem(source_name_of(name));
        if (qualified_name_of(stem) == qualified_name) names.insert(std::move(stem));
    }
    return names;
}

}  // namespace symtype
