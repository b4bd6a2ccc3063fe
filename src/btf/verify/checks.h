#pragma once

// The stages of verify(). Each may assume that the ones before it found nothing.

#include "btf/verify/verify.h"

namespace symtype::btf {

struct Verification {
    const File& file;
    Rules rules;
    uint8_t pointer_size;
    std::vector<Problem> problems;

    template <typename... Args>
    void report(uint32_t type, fmt::format_string<Args...> text, Args&&... arguments) {
        problems.push_back({type, fmt::format(text, std::forward<Args>(arguments)...)});
    }
};

/// The kernel's limit on the length of a name.
inline constexpr size_t kNameLimit = 512;

/// Whether the kernel takes this as an identifier.
bool is_valid_identifier(std::string_view name);

/// What each record says by itself, and that all that it refers to exists.
void check_records(Verification& verification);
/// What records say of each other: kinds, sizes, loops and depth.
void check_relations(Verification& verification);

}  // namespace symtype::btf
