// XCOFF has several symbols for one thing, and many for none. For `int g; int f(void) { return g; }`:
//
//     .text[PR]  the csect of all the code     g[RW]  the variable
//     .f         a label in it                 g[TC]  the TOC's pointer to it
//     f[DS]      the descriptor                TOC[TC0]
//
// The classes in brackets decide. As in ELFv1, `f` stands at its descriptor and has the size of its code. The
// linker drops a descriptor that nothing uses; such a function stands at its code, still without the dot.

#include "object/xcoff/symbols.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "object/descriptors.h"
#include "object/symbol_size.h"
#include "support/cursor.h"

namespace symtype::object::xcoff {
namespace {

using Role = Entry::Role;

bool holds_variables(Mapping mapping) {
    using enum Mapping;
    constexpr std::array kOfVariables = {ReadOnly,      Unclassified, ReadWrite,  Bss,
                                         FortranCommon, TocData,      ThreadData, ThreadBss};
    return std::ranges::find(kOfVariables, mapping) != kOfVariables.end();
}

/// The compilers' names for pools of nameless data: clang's "L..str", gcc's "_hello.rw_", XL's "_$STATIC".
bool is_pool(std::string_view name) {
    const auto mentions = [&](std::string_view kind) { return name.find(kind) != std::string_view::npos; };
    return name.starts_with('.') || name.starts_with("L..") || name.starts_with("_$STATIC") ||
           (name.starts_with('_') && name.ends_with('_') &&
            std::ranges::any_of(std::array{".ro_", ".rop_", ".rw_", ".bss_", ".tls_", ".tbss_"}, mentions));
}

std::string_view without_dot(const Entry& entry) {
    return entry.name.substr(entry.mapping == Mapping::Code && entry.name.starts_with('.') ? 1 : 0);
}

class Converter {
public:
    Converter(const File& file, std::span<const Entry> entries)
        : file_(&file),
          entries_(entries),
          data_section_(file.find_section(SectionType::Data)),
          data_(data_section_ != nullptr ? file.contents(*data_section_) : Blob()),
          is_container_(entries.size()) {
        for (const Entry& entry : entries) {
            if (entry.csect == Entry::kNone) continue;
            labels_.emplace(entry.csect, entry.value);
            // A descriptor's label is an alias, unless it repeats the name.
            const Entry& csect = entries[entry.csect];
            if (csect.name == entry.name ||
                (csect.binding == STB_LOCAL && csect.mapping != Mapping::Descriptor))
                is_container_[entry.csect] = true;
        }
        for (const Entry& entry : entries) {
            if (entry.section == 0) continue;
            if (entry.mapping == Mapping::Descriptor) described_.emplace(entry_point(entry), entry.name);
            if (entry.mapping != Mapping::Code || size_of(entry) == 0) continue;
            // A label knows better than its csect, which comes first.
            code_sizes_[entry.value] = size_of(entry);
        }
        const auto first = std::ranges::find_if(file.sections(), &SectionHeader::is_thread_local);
        if (file.is_linked() && first != file.sections().end()) thread_local_start_ = first->address;
    }

    std::vector<Symbol> convert() {
        std::vector<Symbol> symbols;
        for (size_t index = 0; index < entries_.size(); ++index) {
            const Entry& entry = entries_[index];
            Symbol symbol{.name = without_dot(entry),
                          .value = entry.value,
                          .section = entry.section != 0 ? entry.section : Symbol::kAbsolute,
                          .binding = entry.binding,
                          .other = entry.visibility};
            if (!is_container_[index] && !symbol.name.empty() && complete(entry, symbol))
                symbols.push_back(symbol);
        }
        return symbols;
    }

private:
    /// False if the entry stands for nothing of its own.
    bool complete(const Entry& entry, Symbol& symbol) {
        if (entry.role == Role::SourceFile) {
            symbol.type = STT_FILE;
            return true;
        }
        if (entry.role == Role::Reference) {
            symbol.section = SHN_UNDEF;
            return referenced_.insert(symbol.name).second;
        }
        if (entry.section == 0) return true;
        switch (entry.mapping) {
            case Mapping::TocAnchor:
                symbol.name = kTocAnchor;
                return true;
            case Mapping::Descriptor: {
                const auto code = code_sizes_.find(entry_point(entry));
                symbol.type = STT_FUNC;
                symbol.size = code != code_sizes_.end() ? code->second : 0;
                return true;
            }
            case Mapping::Code:
                symbol.type = entry.name.starts_with('.') ? STT_FUNC : STT_NOTYPE;
                symbol.size = size_of(entry);
                return !described_.contains({entry.value, symbol.name}) &&
                       (entry.role == Role::Label || entry.name != ".text");
            default:
                return complete_variable(entry, symbol);
        }
    }

    bool complete_variable(const Entry& entry, Symbol& symbol) const {
        const bool is_thread_local = file_->sections()[entry.section - 1].is_thread_local();
        symbol.type = is_thread_local ? STT_TLS : STT_OBJECT;
        if (is_thread_local) symbol.value -= thread_local_start_;
        symbol.size = size_of(entry);
        if (entry.role == Role::Label) symbol.other |= kSizeIsBound;
        return holds_variables(entry.mapping) && (entry.binding != STB_LOCAL || !is_pool(entry.name));
    }

    /// A label reaches to the next one, or to the end of its csect.
    [[nodiscard]] uint64_t size_of(const Entry& entry) const {
        if (entry.csect == Entry::kNone) return entry.size;
        const Entry& csect = entries_[entry.csect];
        const auto next = labels_.upper_bound({entry.csect, entry.value});
        const bool is_last = next == labels_.end() || next->first != entry.csect;
        return (is_last ? csect.value + csect.size : next->second) - entry.value;
    }

    [[nodiscard]] uint64_t entry_point(const Entry& descriptor) const {
        const SectionHeader& section = file_->sections()[descriptor.section - 1];
        if (&section != data_section_)
            fail(file_->image().origin().file, "corrupt: the descriptor '{}' is in {}", descriptor.name,
                 section.name);
        return Cursor(data_, ByteOrder::Big, descriptor.value - section.address).sized(file_->word_size());
    }

    const File* file_;
    std::span<const Entry> entries_;
    const SectionHeader* data_section_;
    Blob data_;
    std::vector<bool> is_container_;                ///< By entry: a csect that only holds labels.
    std::set<std::pair<size_t, uint64_t>> labels_;  ///< Their csects and addresses.
    std::set<std::pair<uint64_t, std::string_view>> described_;  ///< The descriptors' entry points and names.
    std::map<uint64_t, uint64_t> code_sizes_;                    ///< By entry point.
    std::set<std::string_view> referenced_;
    uint64_t thread_local_start_ = 0;
};

}  // namespace

std::vector<Symbol> to_symbols(const File& file, std::span<const Entry> entries) {
    return Converter(file, entries).convert();
}

bool is_named_section(const Entry& entry) {
    return entry.role == Role::Csect && entry.section != 0 && entry.size != 0 &&
           holds_variables(entry.mapping) && entry.name.starts_with('.');
}

}  // namespace symtype::object::xcoff
