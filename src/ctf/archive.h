#pragma once

#include <memory>
#include <optional>

#include "ctf/dict.h"
#include "object/elf_file.h"

namespace symtype::ctf {

/// The refusal of the CTF of illumos and FreeBSD, which is not damaged but of another format.
class OtherFormat : public Error {
public:
    using Error::Error;
};

/// All the CTF of one file: a bare dict, an archive of them, or several of either one after another, as gold
/// and lld leave them. Immutable.
class Archive {
public:
    struct Entry {
        std::string name;  ///< In its archive; empty for a bare dict.
        Dict dict;
        uint32_t parent;  ///< Its own index if it is no child.
        /// gcc before 14 stored the dimensions of an array of arrays in the opposite order.
        bool reversed_arrays = false;
    };

    enum class Scope : uint8_t {
        Everything,
        /// Leaves out the children that list no symbol, and so spares inflating them. No symbol's type can
        /// refer to theirs.
        Symbols,
    };

    /// Also true of the CTF of illumos and FreeBSD, so that opening it gives the reason.
    static bool recognises(const Blob& image);
    static bool is_in(const object::ElfFile& elf);

    explicit Archive(const Blob& raw);
    explicit Archive(std::shared_ptr<const object::ElfFile> elf, Scope scope = Scope::Everything);

    [[nodiscard]] const Origin& origin() const { return origin_; }
    /// Never empty. A parent comes before its children, which are in order of name.
    [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
    [[nodiscard]] size_t parent_count() const;
    /// Null for a raw file.
    [[nodiscard]] const object::ElfFile* elf() const { return elf_.get(); }
    /// The ELF symbol table that the dicts' own tables follow, or null.
    [[nodiscard]] const object::Section* symbol_table() const;
    /// A bare dict in a raw file does not state it.
    [[nodiscard]] std::optional<uint8_t> pointer_size() const { return pointer_size_; }

private:
    void read_pieces(Blob rest);
    /// Each returns how many of the bytes it took.
    uint64_t read_bare_dict(const Blob& blob);
    uint64_t read_archive(const Blob& blob);
    void add_dict(std::string_view name, const Blob& blob);
    void find_parents(size_t first);
    void check_long_names() const;

    std::shared_ptr<const object::ElfFile> elf_;
    Scope scope_ = Scope::Everything;
    Origin origin_;
    uint64_t packed_size_ = 0;  ///< Of the compressed dicts so far.
    uint64_t expanded_size_ = 0;
    Blob dynamic_strings_;
    Blob static_strings_;
    std::vector<Entry> entries_;
    std::optional<uint8_t> pointer_size_;
};

}  // namespace symtype::ctf
