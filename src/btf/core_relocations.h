#pragma once

// The CO-RE relocations in a BPF object's .BTF.ext, by the names that a loader looks up in the kernel.

#include <string>

#include "object/elf_file.h"
#include "types/type_graph.h"

namespace symtype::btf {

struct CoreRelocation {
    enum class Subject : uint8_t { Member, Type, Enumerator };

    Subject subject = Subject::Member;
    Kind kind = Kind::Struct;
    std::string type_name;  ///< Without its flavour, the suffix that starts with three underscores.
    /// The members on the way, without anonymous ones and array indices; or the enumerator.
    std::vector<std::string> path;
    bool has_flavour = false;
    /// It asks only whether the thing exists.
    bool is_test = false;
    /// The test is whether all of the type's members fit.
    bool is_match = false;

    auto operator<=>(const CoreRelocation&) const = default;
};

/// Distinct and sorted. `types` is the object's own BTF. Throws if the section is corrupt.
std::vector<CoreRelocation> read_core_relocations(const object::ElfFile& object, const TypeGraph& types);

}  // namespace symtype::btf
