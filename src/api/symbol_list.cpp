#include "api/symbol_list.h"

namespace symtype::api::detail {

SymbolList::SymbolList(std::vector<SymbolInfo> infos, Graphs& graphs)
    : infos_(std::move(infos)), by_name_(infos_.size()), next_namesake_(infos_.size() + 1) {
    symbols_.reserve(infos_.size());
    for (const SymbolInfo& info : infos_) {
        Symbol& symbol = symbols_.emplace_back(Symbol{.name = info.name,
                                                      .is_function = info.kind == symtype::Kind::Function,
                                                      .size = info.size.value_or(0),
                                                      .section = info.section,
                                                      .binding = ""});
        if (info.typed()) symbol.type = graphs.add(info.graph, info.format).reach(info.type, info.scope);
        settled_.push_back(!info.placement || TypedFile::is_settled(info));
        all_settled_ = all_settled_ && settled_.back();
        if (!info.placement) continue;
        symbol.index = info.placement->index;
        symbol.address = info.placement->address;
        symbol.binding = info.placement->binding;
        by_index_.resize(std::max(by_index_.size(), size_t{symbol.index} + 1));
        by_index_[symbol.index] = static_cast<uint32_t>(symbols_.size());
    }
    std::vector<uint32_t> last_namesake(next_namesake_.size());
    for (uint32_t number = 1; number <= symbols_.size(); ++number) {
        const std::string_view plain = without_version(at(number)->name);
        const uint32_t first =
            by_name_.intern(hash_text(plain), IsNamed{this, plain}, [&] { return number; });
        if (first != number) next_namesake_[last_namesake[first]] = number;
        last_namesake[first] = number;
    }
}

}  // namespace symtype::api::detail
