#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "check/finding.h"
#include "kernel/objtool/frame.h"
#include "kernel/objtool/listing.h"

namespace symtype::objtool {

/// The instructions at a patch site, or those of one replacement for them.
struct Group {
    Index first = 0;
    Index last = 0;  ///< Of a short replacement: a stand-in for the NOPs that fill the site.
    uint32_t site = 0;
    bool is_ignored = false;
    std::vector<FrameId>
        frames;  ///< Of a site, for each byte at which any of its versions has an instruction.
};

/// The instructions that the kernel patches at run time, by table.
struct Sites {
    std::vector<Index> static_calls;
    std::vector<Index> thunk_calls;
    std::vector<Index> returns;
    std::vector<Index> calls;
    std::vector<Index> mcount;
    std::vector<Index> seals;
};

/// An instruction that is overwritten in the object, and loses its relocation.
struct Patch {
    Index index;
    bool returns = false;  ///< Otherwise it does nothing.
};

/// All that is known of one object. The passes of process.cpp fill it in.
class Analysis {
public:
    /// The arguments must outlive it.
    Analysis(const object::ElfFile& file, const Options& chosen);
    Analysis(const Analysis&) = delete;
    Analysis& operator=(const Analysis&) = delete;
    ~Analysis() = default;

    const object::ElfFile& elf;
    const Options& options;
    const Dialect& dialect;
    Symbols symbols;
    Listing code;
    FrameTable frames;

    std::vector<Group> groups;
    boost::unordered_flat_map<Index, uint32_t> group_numbers;
    /// Where else control may go from an instruction: replacements, jump labels, fixups and switch cases.
    boost::unordered_flat_map<Index, boost::container::small_vector<Index, 2>> detours;
    std::vector<Index> hints;  ///< Sorted, like the next two.
    std::vector<Index> save_hints;
    std::vector<Index> untraining_starts;
    bool allows_unreachable;
    bool is_linked;

    Sites sites;
    std::vector<Patch> patches;
    std::vector<check::Finding> findings;

    [[nodiscard]] Group& group_of(Index index) { return groups[group_numbers.at(index)]; }
    /// What runs after an instruction that does not jump. For a replacement's last, that is after the site.
    [[nodiscard]] Index successor(Index index) const {
        return code[index].in_group ? successor_in_group(index) : code.after(index);
    }
    /// Calls `visit(index)` for a function's instructions, and then for those of its cold part.
    void for_each_line(SymbolId function, auto visit) const {
        for (const SymbolId part : {function, symbols[function].cold_part}) {
            for (const Index index : code.of_symbol(part)) visit(index);
        }
    }
    /// Calls `visit(id)` for each function symbol, by place.
    void for_each_function(auto visit) const {
        for (const CodeSection& section : code.sections()) {
            for (const SymbolId id : symbols.in_section(section.header->index)) {
                if (symbols[id].is_function()) visit(id);
            }
        }
    }
    [[nodiscard]] bool is_unchecked(const Line& line) const {
        return symbols[code.function_of(line)].is_unchecked;
    }

    /// "symbol+0x10", or the same with a section.
    [[nodiscard]] std::string describe(Location place) const;
    void report(check::Rule rule, Location place, std::string text);
    /// Only the first in each symbol is kept: the others mostly follow from it.
    void report(check::Rule rule, const Line& line, std::string text);
    /// For what leaves no way to write right tables.
    [[noreturn]] void refuse(Location place, std::string_view cause) const;

private:
    [[nodiscard]] Index successor_in_group(Index index) const;
    [[nodiscard]] std::pair<std::string_view, uint64_t> name_of(Location place) const;

    boost::unordered_flat_set<SymbolId> reported_;
};

/// One of the kernel's tables, whose addresses are all in its relocations.
class RecordTable {
public:
    /// Empty if there is no such section. Throws if it does not hold whole records.
    RecordTable(const Analysis& analysis, std::string_view name, size_t record_size);

    [[nodiscard]] size_t size() const { return bytes_.size() / record_size_; }
    template <typename Field>
    [[nodiscard]] Field read(size_t record, size_t field) const {
        return load<Field>(bytes_.data() + record * record_size_ + field, ByteOrder::Little);
    }
    /// These throw if the field has no relocation, or if that leads to no instruction.
    [[nodiscard]] const Relocation& relocation(size_t record, size_t field = 0) const;
    [[nodiscard]] Index instruction(size_t record, size_t field = 0) const;
    [[noreturn]] void refuse(size_t record, std::string_view cause) const;

private:
    const Analysis* analysis_;
    size_t record_size_;
    Blob bytes_;
    std::vector<Relocation> relocations_;
};

}  // namespace symtype::objtool
