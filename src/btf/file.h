#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "btf/format.h"
#include "support/blob.h"

namespace symtype::btf {

/// BTF as it was stored, in either byte order, over any chain of bases. Immutable.
///
/// Opening only finds where the records start, which takes about a millisecond for a kernel. Ids and string
/// offsets are checked as they are used.
class File {
public:
    static bool recognises(const Blob& blob) {
        return blob.starts_with("\x9f\xeb") || blob.starts_with("\xeb\x9f");
    }
    /// Of a blob that is recognised.
    static ByteOrder order_of(const Blob& blob) {
        return blob.starts_with("\x9f") ? ByteOrder::Little : ByteOrder::Big;
    }
    /// Whether its ids and strings continue those of a base. Throws if it is not BTF.
    static bool is_split(const Blob& blob);

    /// `base` must be given exactly if the BTF is split. Bytes after the BTF's own end are left alone.
    explicit File(Blob blob, std::shared_ptr<const File> base = nullptr);

    [[nodiscard]] const Origin& origin() const { return blob_.origin(); }
    [[nodiscard]] ByteOrder order() const { return order_; }
    [[nodiscard]] const std::shared_ptr<const File>& base() const { return base_; }
    /// How many of the blob's bytes are this BTF. Linkers leave several in one section.
    [[nodiscard]] uint64_t stored_size() const { return stored_size_; }
    [[nodiscard]] Blob stored() const { return blob_.slice(0, stored_size_, origin()); }

    /// The first id that is not the base's, and one more than the last.
    [[nodiscard]] uint32_t first_id() const { return first_id_; }
    [[nodiscard]] uint32_t end_id() const { return first_id_ + static_cast<uint32_t>(starts_.size() - 1); }
    /// Of this file or a base. Id 0 is an empty record of RecordKind::Void. Throws if there is no such id.
    [[nodiscard]] Record record(uint32_t id) const {
        if (id - first_id_ < starts_.size() - 1) [[likely]]
            return Record(words_.data() + starts_[id - first_id_]);
        return inherited_record(id);
    }

    /// Calls `visit(id, record)` for each type, those of the bases first.
    void for_each_record(auto visit) const {
        for (const File* file : chain()) {
            uint32_t id = file->first_id_;
            for (const uint32_t start : std::span(file->starts_).first(file->starts_.size() - 1))
                visit(id++, Record(file->words_.data() + start));
        }
    }
    /// The fingerprint() of each of this file's own records. They come almost free with finding the records,
    /// where a second pass over a kernel's would take as long as the first.
    [[nodiscard]] std::span<const uint32_t> fingerprints() const { return fingerprints_; }

    /// The first offset that is not the base's, and one more than the last.
    [[nodiscard]] uint32_t first_string() const { return first_string_; }
    [[nodiscard]] uint32_t end_string() const {
        return first_string_ + static_cast<uint32_t>(strings_.size());
    }
    /// This file's own strings, each followed by a NUL.
    [[nodiscard]] std::string_view strings() const { return strings_; }
    /// Of this file or a base. Throws if the offset is out of range.
    [[nodiscard]] std::string_view string(uint32_t offset) const;

    /// Every offset, in this file or a base, at which string() gives this text. Ascending.
    [[nodiscard]] std::vector<uint32_t> find_string(std::string_view text) const;

    /// The outermost base first, this file last.
    [[nodiscard]] std::vector<const File*> chain() const;
    /// The layout section, four bytes a kind; the base's if this file has none.
    [[nodiscard]] Bytes layout() const { return layout_; }

    /// Throws, naming the type, if one of this file's own refers to a type or a string that does not exist.
    void check_references() const;
    /// Throws if the header has fields that are newer than this program: a rewrite would lose them.
    void check_rewritable() const;

private:
    void index_records(uint64_t types_offset);
    [[noreturn, gnu::noinline]] void reject_record(uint64_t offset, uint32_t id,
                                                   std::optional<RecordKind> kind) const;
    [[nodiscard]] Record inherited_record(uint32_t id) const;

    Blob blob_;
    std::shared_ptr<const File> base_;
    ByteOrder order_;
    uint64_t stored_size_ = 0;
    bool has_unknown_header_fields_ = false;

    Blob converted_;  ///< The records, if the stored ones are of the other byte order or not aligned.
    std::span<const uint32_t> words_;
    std::vector<uint32_t> starts_{0};  ///< Of each record in words_, and then their end.
    std::vector<uint32_t> fingerprints_;
    std::string_view strings_;
    Bytes layout_;
    uint32_t first_id_ = 1;
    uint32_t first_string_ = 0;
};

}  // namespace symtype::btf
