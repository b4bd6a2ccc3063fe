#pragma once

#include <algorithm>
#include <vector>

namespace symtype {

template <typename T>
void sort_unique(std::vector<T>& items) {
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

/// Of the items with one key, the first stays.
template <typename T>
void sort_unique(std::vector<T>& items, auto key) {
    if (items.size() < 2) return;
    std::ranges::stable_sort(items, {}, key);
    items.erase(std::ranges::unique(items, {}, key).begin(), items.end());
}

}  // namespace symtype
