#include "symbols/mangled_names.h"

#include <boost/algorithm/string/erase.hpp>
#include <boost/core/demangle.hpp>

#include "types/symbol_info.h"

namespace symtype {
namespace {

/// Without parameters, ABI tags, and the hash with which Rust ends a path.
std::string qualified_name_of(std::string_view stem) {
    const std::string symbol(stem);
    std::string text =
        boost::erase_all_copy(boost::core::demangle(symbol.c_str()), "(anonymous namespace)::");
    // What follows a function's parameters is one of its statics.
    if (text.find(")::") != std::string::npos) return {};
    constexpr size_t kHashLength = std::string_view("::h0123456789abcdef").size();
    if (stem.ends_with('E') && text.size() > kHashLength && text.rfind("::h") == text.size() - kHashLength &&
        text.find_last_not_of("0123456789abcdef") == text.rfind('h'))
        text.resize(text.size() - kHashLength);
    return text.substr(0, text.find_first_of("(["));
}

void for_each_mangled(const object::SymbolTable& table, auto visit) {
    for (uint32_t index = 1; index < table.size(); ++index) {
        if (const std::string_view name = table.name_at(index); name.starts_with("_Z")) visit(name);
    }
}

}  // namespace

std::set<std::string> MangledNames::of(std::string_view qualified_name) const {
    const std::string_view last = qualified_name.substr(qualified_name.rfind(':') + 1);
    const std::string part = fmt::format("{}{}", last.size(), last);
    std::set<std::string> names;
    const auto consider = [&](std::string_view name) {
        if (name.find(part) != std::string_view::npos &&
            qualified_name_of(source_name_of(name)) == qualified_name)
            names.emplace(source_name_of(name));
    };
    const Index* index = index_.get([&] {
        auto made = std::make_unique<Index>();
        for_each_mangled(table_, [&](std::string_view name) {
            made->emplace(qualified_name_of(source_name_of(name)), name);
        });
        return made;
    });
    if (index == nullptr) {
        for_each_mangled(table_, consider);
    } else {
        for (auto [entry, end] = index->equal_range(qualified_name); entry != end; ++entry)
            consider(entry->second);
    }
    return names;
}

}  // namespace symtype
