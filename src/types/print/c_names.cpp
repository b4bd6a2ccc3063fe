#include "types/print/c_names.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <functional>

#include "types/identifier.h"

namespace symtype {
namespace {

/// The macros and types that some compilers have, and that others leave to headers.
constexpr auto kPredefined = std::to_array<std::string_view>(
    {"linux", "unix", "_Float32", "_Float64", "_Float128", "_Float32x", "_Float64x", "__int128_t",
     "__uint128_t", "__builtin_va_list", "__builtin_ms_va_list"});

constexpr auto kKeywords = [] {
    std::array<std::string_view, kCKeywords.size() + kPredefined.size()> words;
    std::ranges::copy(kPredefined, std::ranges::copy(kCKeywords, words.begin()).out);
    return words;
}();

/// By first letter, a bit for the length of each keyword. It spares most names the search.
constexpr auto kKeywordLengths = [] {
    std::array<uint32_t, 256> lengths{};
    for (const std::string_view word : kKeywords) lengths[static_cast<uint8_t>(word[0])] |= 1U << word.size();
    return lengths;
}();

constexpr auto kIsLetter = [] {
    std::array<bool, 256> letters{};
    for (size_t i = 0; i < letters.size(); ++i) letters[i] = is_identifier_letter(static_cast<char>(i));
    return letters;
}();

bool is_keyword(std::string_view name) {
    if (name.size() >= 32 || (kKeywordLengths[static_cast<uint8_t>(name[0])] >> name.size() & 1) == 0)
        return false;
    return std::ranges::any_of(kKeywords,
                               [&](std::string_view word) { return word[0] == name[0] && word == name; });
}

bool starts_with_digit(std::string_view name) { return name[0] >= '0' && name[0] <= '9'; }

}  // namespace

bool is_c_identifier(std::string_view name) {
    bool plain = true;
    for (const char letter : name) plain &= kIsLetter[static_cast<uint8_t>(letter)];
    return plain && !name.empty() && !starts_with_digit(name) && !is_keyword(name);
}

std::string to_c_identifier(std::string_view name) {
    std::string result(name);
    std::ranges::replace_if(result, std::not_fn(is_identifier_letter), '_');
    if (result.empty() || starts_with_digit(result)) result.insert(result.begin(), '_');
    if (is_keyword(result)) result += "___c";
    return result;
}

std::string_view CNameSpace::claim(std::string_view wanted) {
    if (!is_c_identifier(wanted)) wanted = made_up_.emplace_back(to_c_identifier(wanted));
    std::string_view name = wanted;
    while (!taken_.try_emplace(name, 1).second)
        name = made_up_.emplace_back(fmt::format("{}___{}", wanted, ++taken_[wanted]));
    return name;
}

std::string_view c_integer_name(const Type& integer, std::string_view name) {
    // The first of each size and sign stands for any other.
    struct Spelling {
        uint8_t size;
        bool is_signed;
        std::string_view name;
    };
    static constexpr auto kSpellings = std::to_array<Spelling>({
        {4, true, "int"},
        {4, false, "unsigned int"},
        {8, true, "long long"},
        {8, false, "unsigned long long"},
        {8, true, "long int"},
        {8, false, "long unsigned int"},
        {8, true, "long"},
        {8, false, "unsigned long"},
        {2, true, "short"},
        {2, false, "unsigned short"},
        {1, true, "signed char"},
        {1, false, "unsigned char"},
        {1, true, "char"},
        {1, false, "_Bool"},
        {16, true, "__int128"},
        {16, false, "unsigned __int128"},
    });
    for (const Spelling& spelling : kSpellings) {
        if (spelling.size == integer.size && spelling.name == name) return name;
    }
    if (integer.has(Flag::Boolean) && integer.size == 1) return "_Bool";
    // A 32-bit target's long stays one, so that it agrees with that target's pointers.
    if (integer.size == 4 &&
        (name == "long int" || name == "long unsigned int" || name == "long" || name == "unsigned long"))
        return name;
    for (const Spelling& spelling : kSpellings) {
        if (spelling.size == integer.size && spelling.is_signed == integer.has(Flag::Signed))
            return spelling.name;
    }
    return {};
}

}  // namespace symtype
