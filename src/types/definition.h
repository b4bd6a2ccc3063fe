#pragma once

#include <boost/container/small_vector.hpp>
#include <memory>
#include <string>
#include <vector>

#include "types/type.h"

namespace symtype {

/// Where compiled code finds one parameter on entry.
struct ParameterPlace {
    static constexpr uint8_t kNoRegister = 0xff;

    uint8_t position = 0;  ///< In the source's prototype; 255 for any later one too.
    bool has_location = false;
    uint8_t reg = kNoRegister;        ///< In DWARF's numbering.
    uint8_t piece_reg = kNoRegister;  ///< The first register among its pieces, if it is given in pieces.
};

/// A btf_decl_tag attribute.
struct Annotation {
    std::string text;
    uint32_t component = kWholeDeclaration;
};

/// A function or variable as debug information defines it. It may have no symbol, or several.
struct Definition {
    static constexpr uint32_t kNone = UINT32_MAX;

    /// What few definitions have, kept apart so that the others stay small.
    struct Extras {
        std::string linkage_name;
        std::vector<Annotation> annotations;
    };

    NameId name = NameId::None;
    TypeId type = TypeId::Void;  ///< For a function, its prototype in the source.
    uint64_t address = 0;        ///< If `has_address`; in terms of object::Section::address.
    uint32_t unit = 0;           ///< Index of its compilation unit within its input.
    /// For an out-of-line copy or clone, the index within its input of the function that it was made from.
    uint32_t origin = kNone;
    Kind kind = Kind::Function;  ///< Function or Variable.
    bool has_address : 1 = false;
    bool scattered : 1 = false;  ///< Its code is in several ranges, and `address` is that of the first.
    bool external : 1 = false;
    bool artificial : 1 = false;
    bool thread_local_storage : 1 = false;
    bool in_function : 1 = false;  ///< A static variable of a function.
    bool in_assembly : 1 = false;  ///< From an assembler or from -g1, which give no types.
    bool from_clang : 1 = false;
    bool convention_changed : 1 = false;  ///< The compiler says that it cannot be called as declared.
    bool has_own_convention : 1 = false;  ///< Such as `preserve_most`. Only clang tells.
    /// The parameters that this copy of a function lists, in its own order. Only on request.
    boost::container::small_vector<ParameterPlace, 6> parameters;
    std::unique_ptr<Extras> extras;
};

}  // namespace symtype
