#pragma once

// What corresponds to what: symbols and types are paired by name, and namesakes by their looks.

#include <algorithm>
#include <boost/container/small_vector.hpp>

namespace symtype::diff {

template <typename Item>
using Few = boost::container::small_vector<Item, 2>;

/// Takes the items with equal keys out of both lists, and calls `visit(old, new)` for each pair of them.
template <typename Item>
void pair_by(Few<Item>& olds, Few<Item>& news, auto old_key, auto new_key, auto visit) {
    if (olds.empty() || news.empty()) return;
    const auto sorted = [](Few<Item>& items, auto key) {
        std::vector<std::pair<decltype(key(items[0])), Item>> keyed;
        for (const Item& item : items) keyed.emplace_back(key(item), item);
        std::ranges::stable_sort(keyed, {}, [](const auto& entry) { return entry.first; });
        items.clear();
        return keyed;
    };
    const auto old_keyed = sorted(olds, old_key);
    const auto new_keyed = sorted(news, new_key);
    auto next = new_keyed.begin();
    for (const auto& [key, item] : old_keyed) {
        for (; next != new_keyed.end() && next->first < key; ++next) news.push_back(next->second);
        if (next != new_keyed.end() && next->first == key) {
            visit(item, (next++)->second);
        } else {
            olds.push_back(item);
        }
    }
    for (; next != new_keyed.end(); ++next) news.push_back(next->second);
}

}  // namespace symtype::diff
