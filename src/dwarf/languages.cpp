#include "dwarf/languages.h"

#include <algorithm>
#include <array>

namespace symtype::dwarf {
namespace {

enum class Family : uint8_t { C, Scoped, ScopedFromOne };

struct NamedLanguage {
    std::string_view name;
    uint16_t number;
    Family family = Family::Scoped;
};

constexpr auto kLanguages = [] {
    using enum Family;
    return std::to_array<NamedLanguage>({
        {"c89", 0x01, C},
        {"c", 0x02, C},
        {"ada83", 0x03, ScopedFromOne},
        {"c++", 0x04},
        {"cobol74", 0x05, ScopedFromOne},
        {"cobol85", 0x06, ScopedFromOne},
        {"fortran77", 0x07, ScopedFromOne},
        {"fortran90", 0x08, ScopedFromOne},
        {"pascal83", 0x09, ScopedFromOne},
        {"modula2", 0x0a, ScopedFromOne},
        {"java", 0x0b},
        {"c99", 0x0c, C},
        {"ada95", 0x0d, ScopedFromOne},
        {"fortran95", 0x0e, ScopedFromOne},
        {"pli", 0x0f, ScopedFromOne},
        {"objc", 0x10, C},
        {"objc++", 0x11},
        {"upc", 0x12, C},
        {"d", 0x13},
        {"python", 0x14},
        {"opencl", 0x15, C},
        {"go", 0x16},
        {"modula3", 0x17, ScopedFromOne},
        {"haskell", 0x18},
        {"c++03", 0x19},
        {"c++11", 0x1a},
        {"ocaml", 0x1b},
        {"rust", 0x1c},
        {"c11", 0x1d, C},
        {"swift", 0x1e},
        {"julia", 0x1f, ScopedFromOne},
        {"dylan", 0x20},
        {"c++14", 0x21},
        {"fortran03", 0x22, ScopedFromOne},
        {"fortran08", 0x23, ScopedFromOne},
        {"renderscript", 0x24, C},
        {"bliss", 0x25},
        {"c++17", 0x2a},
        {"c++20", 0x2b},
        {"c17", 0x2c, C},
        {"fortran18", 0x2d, ScopedFromOne},
        {"c++23", 0x3a},
        {"c23", 0x3e, C},
        {"asm", 0x8001, C},
    });
}();

Family family_of(Language language) {
    const auto* found =
        std::ranges::find(kLanguages, static_cast<uint16_t>(language), &NamedLanguage::number);
    return found == kLanguages.end() ? Family::Scoped : found->family;
}

}  // namespace

std::optional<Language> find_language(std::string_view name) {
    const auto* found = std::ranges::find(kLanguages, name, &NamedLanguage::name);
    if (found == kLanguages.end()) return std::nullopt;
    return Language{found->number};
}

bool has_scopes(Language language) { return family_of(language) != Family::C; }

int64_t default_lower_bound(Language language) {
    return family_of(language) == Family::ScopedFromOne ? 1 : 0;
}

}  // namespace symtype::dwarf
