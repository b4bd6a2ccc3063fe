#include "types/query/type_names.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

#include "types/identifier.h"
#include "types/query/name_index.h"

namespace symtype {
namespace {

std::vector<std::string_view> split_words(std::string_view text) {
    constexpr std::string_view kSpace = " \t\r\n";
    std::vector<std::string_view> words;
    for (size_t at = 0; (at = text.find_first_not_of(kSpace, at)) != std::string_view::npos;
         at += words.back().size())
        words.push_back(text.substr(at, text.find_first_of(kSpace, at) - at));
    return words;
}

char folded(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// Edits that turn one into the other, a swap of neighbours counting as one. Case is ignored.
size_t edit_distance(std::string_view from, std::string_view to, size_t give_up_above) {
    std::vector<size_t> older(to.size() + 1);
    std::vector<size_t> previous(to.size() + 1);
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (size_t i = 1; i <= from.size(); ++i) {
        older.swap(previous);
        previous.swap(row);
        row[0] = i;
        for (size_t j = 1; j <= to.size(); ++j) {
            const bool same = folded(from[i - 1]) == folded(to[j - 1]);
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (same ? 0 : 1)});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                row[j] = std::min(row[j], older[j - 2] + 1);
        }
        if (std::ranges::min(row) > give_up_above) return give_up_above + 1;
    }
    return row.back();
}

}  // namespace

std::vector<std::string_view> integer_spelling(std::string_view name) {
    std::vector<std::string_view> words = split_words(name);
    std::erase(words, "int");
    if (std::ranges::count(words, "char") == 0) std::erase(words, "signed");
    std::ranges::replace(words, "bool", "_Bool");
    std::ranges::sort(words);
    return words;
}

TypeName::TypeName(std::string_view text) {
    for (size_t last = 0;
         (last = text.find_last_not_of(" \t\r\n")) != std::string_view::npos && text[last] == '*'; ++stars)
        text = text.substr(0, last);
    std::vector<std::string_view> words = split_words(text);
    while (words.size() > 1 && (words[0] == "const" || words[0] == "volatile")) words.erase(words.begin());
    if (words.size() > 1) {
        if (words[0] == "struct" || words[0] == "class") tag = Kind::Struct;
        if (words[0] == "union") tag = Kind::Union;
        if (words[0] == "enum") tag = Kind::Enum;
        if (tag) words.erase(words.begin());
    }
    name = fmt::format("{}", fmt::join(words, " "));
}

bool TypeName::has_one_spelling() const {
    return name.find(' ') == std::string::npos && name != "bool" &&
           std::ranges::find(kCKeywords, name) == kCKeywords.end();
}

namespace {

/// `named(kinds)` gives the types that have the very name, and `integers()` all the integers.
std::vector<TypeId> find_among(const TypeGraph& graph, const TypeName& wanted, auto named, auto integers) {
    if (wanted.name.empty()) return {};
    if (wanted.tag) return named(KindSet{*wanted.tag});
    if (wanted.name == "void") return {TypeId::Void};
    std::vector<TypeId> found = named(kNamedTypes);
    const std::vector<std::string_view> spelling = integer_spelling(wanted.name);
    for (const TypeId id : integers()) {
        const std::string_view name = graph.name_of(id);
        if (!name.empty() && name != wanted.name && integer_spelling(name) == spelling) found.push_back(id);
    }
    return found;
}

}  // namespace

std::vector<TypeId> find_types(const TypeGraph& graph, const TypeName& wanted) {
    return find_among(
        graph, wanted, [&](KindSet kinds) { return graph.select(kinds, wanted.name); },
        [&] { return graph.select({Kind::Integer}, std::nullopt); });
}

TypeNameIndex::TypeNameIndex(const TypeGraph& graph) : graph_(graph) {
    for (const TypeId id : graph.select(kNamedTypes, std::nullopt)) {
        const Type type = graph.type(id);
        if (type.named()) named_[graph.name(type.name)].push_back(id);
        if (type.kind == Kind::Integer) integers_.push_back(id);
    }
}

std::vector<TypeId> TypeNameIndex::find(const TypeName& wanted) const {
    const auto named = [&](KindSet kinds) {
        std::vector<TypeId> found;
        if (const auto entry = named_.find(wanted.name); entry != named_.end()) {
            std::ranges::copy_if(entry->second, std::back_inserter(found),
                                 [&](TypeId id) { return kinds.contains(graph_.type(id).kind); });
        }
        return found;
    };
    return find_among(graph_, wanted, named, [&] { return std::span(integers_); });
}

std::vector<TypeId> find_enumerator(const TypeGraph& graph, std::string_view name) {
    std::vector<TypeId> enums = graph.select({Kind::Enum}, std::nullopt);
    std::vector<Member> scratch;
    std::erase_if(enums, [&](TypeId id) {
        return std::ranges::none_of(graph.members(id, scratch),
                                    [&](const Member& member) { return graph.name(member.name) == name; });
    });
    return enums;
}

void NearNames::consider(std::string_view name) {
    constexpr size_t kLongest = 256;
    if (name == typed_ || typed_.size() > kLongest) return;
    const size_t limit = std::min<size_t>(1 + typed_.size() / 8, 3);
    const size_t longer_by = std::max(name.size(), typed_.size()) - std::min(name.size(), typed_.size());
    const size_t distance = longer_by > limit ? limit + 1 : edit_distance(typed_, name, limit);
    if (distance <= limit) {
        near_.emplace_back(distance, name);
    } else if (typed_.size() >= 4 && name.find(typed_) != std::string_view::npos) {
        near_.emplace_back(limit + longer_by, name);
    }
}

void NearNames::consider_all(const TypeGraph& graph, KindSet kinds) {
    for (const TypeId id : graph.select(kinds, std::nullopt)) consider(graph.name_of(id));
}

std::vector<std::string> NearNames::best() const {
    constexpr size_t kMost = 4;
    auto sorted = near_;
    std::ranges::sort(sorted);
    std::vector<std::string> names;
    for (const auto& [distance, name] : sorted) {
        if (names.size() < kMost && !name.empty() && (names.empty() || names.back() != name))
            names.push_back(name);
    }
    return names;
}

}  // namespace symtype
