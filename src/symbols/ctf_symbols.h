#pragma once

#include "ctf/dict_writer.h"
#include "symbols/link_resolver.h"

namespace symtype {

/// Decides which names CTF lists, and where. The inputs' symbols must outlive the results.
///
/// A symbol table has one type a name. What it cannot take goes into the variable section: thread-local and
/// IFUNC symbols, which have no slot, and statics whose type is not that of their namesake.
class CtfSymbols {
public:
    /// `target`, which may be null, is the file that the inputs were linked into.
    CtfSymbols(std::span<const InputSymbol> inputs, const object::ElfFile* target)
        : resolver_(inputs), target_(target) {}

    /// The symbols that the target exports, and with `also_others` the rest as variables.
    [[nodiscard]] std::vector<ctf::LinkSymbol> following(const ctf::DynamicSymbols& dynamic,
                                                         bool also_others) const;
    /// All that the target still has, for indexed tables.
    [[nodiscard]] std::vector<ctf::LinkSymbol> all() const;

private:
    LinkResolver resolver_;
    const object::ElfFile* target_;
};

}  // namespace symtype
