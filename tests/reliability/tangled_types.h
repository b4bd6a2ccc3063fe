#pragma once

#include <string>
#include <vector>

namespace symtype::test {

/// Types that no compiler would write, in each format. All hang from `struct root`, the type of variable `v`.
struct TangledTypes {
    enum class Link : uint8_t { Pointer, Typedef, Const, Array, Struct, AnonymousStruct, Prototype };

    Link link = Link::Pointer;  ///< The kind of each type, which refers to the next.
    unsigned length = 1;
    bool is_loop = false;  ///< The last refers to the first, and not to `int`.
    unsigned fan_out = 1;  ///< A struct or a prototype refers to the next type so many times.

    [[nodiscard]] std::string btf() const;
    [[nodiscard]] std::string ctf() const;
    /// Source for the assembler.
    [[nodiscard]] std::string dwarf() const;
};

}  // namespace symtype::test
