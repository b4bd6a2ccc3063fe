#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "object/elf_file.h"
#include "support/bloom_filter.h"
#include "support/hash.h"
#include "types/definition.h"
#include "types/type_graph.h"

namespace symtype::kernel {

/// Chooses the functions that a kernel's BTF declares, as pahole 1.32 does: those that a BPF program can
/// attach to by name, and then find their arguments where the prototype says. docs/pahole.md has the rules.
class TraceableFunctions {
public:
    /// The file must outlive this.
    explicit TraceableFunctions(const object::ElfFile& file);

    /// False if no function symbol has this name, with or without a clone's suffix. Thread-safe.
    [[nodiscard]] bool may_have_symbol(std::string_view name) const {
        return filter_.may_have(hash_text(name));
    }

    /// One definition for each name that passes. With `consistent`, all that share a name must agree.
    [[nodiscard]] std::vector<const Definition*> choose(std::span<const Definition> definitions,
                                                        const OwnedGraph& graph, bool consistent) const;

    /// The symbols of one name. Only those with a single address can be declared, so one is kept.
    struct Group {
        uint64_t address = 0;
        bool several_addresses = false;
        bool changed_signature = false;  ///< It is an .isra or .constprop clone.
    };

private:
    const object::ElfFile* file_;
    boost::unordered_flat_map<std::string_view, Group, TextHash> group_of_name_;
    BloomFilter filter_{0};
};

}  // namespace symtype::kernel
