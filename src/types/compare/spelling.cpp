#include "types/compare/spelling.h"

#include <algorithm>
#include <array>

#include "types/identifier.h"
#include "types/query/type_names.h"

namespace symtype {
namespace {

/// gcc's name, then clang's.
constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"typedef __va_list_tag __va_list_tag", "__va_list_tag"},
    {"__max_align_ll", "__clang_max_align_nonce1"},
    {"__max_align_ld", "__clang_max_align_nonce2"},
    {"_Float128", "__float128"},
});

bool is_integer_word(std::string_view word) {
    static constexpr auto kWords = std::to_array<std::string_view>(
        {"int", "long", "short", "char", "signed", "unsigned", "__int128", "bool", "_Bool"});
    return std::ranges::find(kWords, word) != kWords.end();
}

/// Takes a word, or a single character of any other sort.
std::string_view take_token(std::string_view& text) {
    const auto letters =
        static_cast<size_t>(std::ranges::find_if_not(text, is_identifier_letter) - text.begin());
    const std::string_view token = text.substr(0, std::max<size_t>(letters, 1));
    text.remove_prefix(token.size());
    return token;
}

}  // namespace

bool has_other_spellings(std::string_view name) {
    const auto is_gccs = [&](const auto& synonym) { return synonym.first == name; };
    return name.find('<') != std::string_view::npos || is_table_pointer(name) ||
           std::ranges::any_of(kSynonyms, is_gccs);
}

std::string canonical_name(std::string_view name) {
    if (is_table_pointer(name)) return "_vptr.";
    for (const auto& [of_gcc, of_clang] : kSynonyms) {
        if (name == of_gcc) return std::string(of_clang);
    }
    std::string result;
    std::string integer;
    const auto end_integer = [&] {
        if (integer.empty()) return;
        result += "int ";
        for (const std::string_view word : integer_spelling(integer)) result.append(word).push_back(' ');
        integer.clear();
    };
    while (!name.empty()) {
        std::string_view token = take_token(name);
        if (token == " ") continue;
        if (is_integer_word(token)) {
            integer.append(token).push_back(' ');
            continue;
        }
        end_integer();
        // clang writes the argument 4 as 4UL.
        if (token[0] >= '0' && token[0] <= '9') token = token.substr(0, token.find_last_not_of("UL") + 1);
        result += token;
        if (!name.empty() && name[0] == ' ' && name.size() > 1 && is_identifier_letter(name[1]) &&
            is_identifier_letter(token[0]))
            result += ' ';
    }
    end_integer();
    return result;
}

bool is_compilers_typedef(std::string_view name) {
    return name.starts_with("__") && (name.starts_with("__builtin_") || name == "__gnuc_va_list" ||
                                      name == "__int128_t" || name == "__uint128_t");
}

}  // namespace symtype
