#pragma once

// What corresponds to what: symbols and types are paired by name, and namesakes by their looks.

#include <algorithm>
#include <boost/container/small_vector.hpp>

namespace symtype::diff {

template <typename Item>
using Few = boost::container::small_vector<Item, 2>;

/// Takes the items whose key both lists have out of them, and calls `visit(old, new)` on those in order.
/// Surplus ones are dropped, since formats differ in whether they merge equal namesakes.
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
    const auto with_key = [](const auto& keyed, const auto& key) {
        return std::ranges::equal_range(keyed, key, {}, [](const auto& entry) { return entry.first; });
    };
    for (auto at = old_keyed.begin(); at != old_keyed.end(); ++at) {
        const auto partners = with_key(new_keyed, at->first);
        const auto rank = at - with_key(old_keyed, at->first).begin();
        if (partners.empty()) olds.push_back(at->second);
        if (rank < std::ssize(partners)) visit(at->second, partners[rank].second);
    }
    for (const auto& [key, item] : new_keyed) {
        if (with_key(old_keyed, key).empty()) news.push_back(item);
    }
}

}  // namespace symtype::diff
