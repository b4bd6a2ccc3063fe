#include "api/symbol_list.h"

namespace symtype::api::detail {

SymbolList::SymbolList(std::vector<SymbolInfo> infos, const std::string& place)
    : infos_(std::move(infos)), by_name_(infos_.size()), next_namesake_(infos_.size() + 1) {
    symbols_.reserve(infos_.size());
    for (const SymbolInfo& info : infos_) {
        Symbol& symbol = symbols_.emplace_back(Symbol{.name = info.name,
                                                      .type = type_of(info, place),
                                                      .is_function = info.kind == symtype::Kind::Function,
                                                      .size = info.size.value_or(0),
                                                      .section = info.section,
                                                      .binding = ""});
        settled_.push_back(!info.placement || TypedFile::is_settled(info));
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

Type SymbolList::type_of(const SymbolInfo& info, const std::string& place) {
    if (!info.typed()) return {};
    const auto known = std::ranges::find(graphs_, info.graph, &Graph::types);
    const Graph& graph =
        known != graphs_.end() ? *known : graphs_.emplace_back(info.graph, info.format, place);
    return graph.reach(info.type, info.scope);
}

}  // namespace symtype::api::detail
