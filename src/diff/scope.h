#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "btf/core_relocations.h"
#include "support/hash.h"

namespace symtype::diff {

enum class Coverage : uint8_t {
    Default,  ///< All for kernels, modules and what is asked for by name, and else Exports.
    Exports,
    All,
};

/// Which symbols and types are compared.
class Scope {
public:
    struct Name {
        std::string text;
        std::vector<std::string> versions;  ///< Empty for all of them.
        bool is_typed_in = false;           ///< A person gave it, and wants to hear if it does not exist.
        bool needs_export = true;           ///< A private symbol of this name is not what is meant.
        bool is_optional = true;            ///< Its users cope without it.
        bool needs_licence = false;         ///< One of its users may not be allowed a GPL-only export.
    };

    Scope() = default;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    /// A symbol, as NAME or NAME@VERSION, or else a type or an enumerator.
    void add_name(std::string_view text);
    /// One a line. It also takes Module.symvers, and Android's symbol lists with their [headings].
    void add_names_from(const std::string& path);
    /// All that a module, program, library, object, archive or BPF object takes from elsewhere.
    void add_user(const std::string& path);
    /// A shell pattern for symbols to leave out and types not to look into.
    void ignore(std::string pattern) { ignored_.push_back(std::move(pattern)); }

    /// Whether only some names count.
    [[nodiscard]] bool is_narrow() const { return is_narrow_; }
    [[nodiscard]] const std::deque<Name>& names() const { return names_; }
    /// Null if it was not asked for.
    [[nodiscard]] const Name* find(std::string_view name) const;
    [[nodiscard]] bool includes(std::string_view symbol) const {
        return (!is_narrow_ || find(symbol) != nullptr) && !ignores(symbol);
    }
    [[nodiscard]] bool ignores(std::string_view name) const {
        return !ignored_.empty() && matches_ignored(name);
    }
    [[nodiscard]] const std::vector<btf::CoreRelocation>& relocations() const { return relocations_; }
    /// Whether all the users are BPF objects, which are fitted to a kernel's layouts as they are loaded.
    [[nodiscard]] bool is_relocatable() const { return has_bpf_user_ && !has_fixed_user_; }

    Coverage coverage = Coverage::Default;
    /// Also the types that no symbol leads to.
    bool all_types = false;

private:
    Name& add(std::string_view name, std::string_view version);
    void add_object(const Blob& image);
    void add_bpf_object(const object::ElfFile& object);
    [[nodiscard]] bool matches_ignored(std::string_view name) const;

    std::deque<Name> names_;
    boost::unordered_flat_map<std::string_view, Name*, TextHash> by_name_;
    std::vector<std::string> ignored_;
    std::vector<btf::CoreRelocation> relocations_;
    bool is_narrow_ = false;
    bool has_bpf_user_ = false;
    bool has_fixed_user_ = false;
};

}  // namespace symtype::diff
