#include "object/symbol_finder.h"

#include <algorithm>

namespace symtype::object {

std::vector<uint32_t> SymbolFinder::find(std::string_view name) const {
    const SortedNames* names = names_.get([&] {
        auto made = std::make_unique<SortedNames>();
        made->reserve(table_.size());
        for (uint32_t index = 1; index < table_.size(); ++index)
            made->emplace_back(table_.name_at(index), index);
        std::ranges::sort(*made);
        return made;
    });
    if (names == nullptr || name.empty()) return table_.find(name);
    std::vector<uint32_t> found;
    for (const std::string_view mark : {"", ".", "@"}) {
        const std::string start = std::string(name).append(mark);
        for (auto entry = std::ranges::lower_bound(*names, start, {}, &SortedNames::value_type::first);
             entry != names->end() && (mark.empty() ? entry->first == name : entry->first.starts_with(start));
             ++entry)
            found.push_back(entry->second);
    }
    std::ranges::sort(found);
    return found;
}

std::string_view SymbolFinder::source_file_of(uint32_t index) const {
    if (table_.nameless_at(index).binding != STB_LOCAL) return {};
    const auto is_file = [&](uint32_t other) { return table_.nameless_at(other).type == STT_FILE; };
    const std::vector<uint32_t>* files = source_files_.get([&] {
        auto made = std::make_unique<std::vector<uint32_t>>(1);
        for (uint32_t other = 1; other < table_.size(); ++other) {
            if (is_file(other)) made->push_back(other);
        }
        return made;
    });
    if (files != nullptr) index = *(std::ranges::upper_bound(*files, index) - 1);
    while (index > 0 && !is_file(index)) --index;
    return index > 0 ? table_.name_at(index) : std::string_view();
}

}  // namespace symtype::object
