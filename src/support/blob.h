#pragma once

#include <functional>
#include <memory>
#include <string>

#include "support/bytes.h"
#include "support/error.h"

namespace symtype {

/// Immutable bytes that know where they came from. Copies and slices share the memory.
///
/// At least kSlack readable bytes follow the end, so that hot loops may load whole words.
class Blob {
public:
    static constexpr size_t kSlack = 64;
    /// The most that a pipe may deliver or a compressed stream may expand to.
    static constexpr uint64_t kMaxUnpackedSize = uint64_t{16} << 30;

    Blob() = default;

    /// Maps a file, or reads it if it cannot be mapped (pipes, sysfs).
    static Blob open(const std::string& path);
    /// Allocates `size` zero bytes and lets `fill` write them.
    static Blob make(Origin origin, size_t size, const std::function<void(std::span<uint8_t>)>& fill);
    static Blob copy_of(Origin origin, Bytes bytes);
    static Blob adopt(Origin origin, std::vector<uint8_t> bytes);

    [[nodiscard]] Bytes bytes() const { return bytes_; }
    [[nodiscard]] const uint8_t* data() const { return bytes_.data(); }
    [[nodiscard]] size_t size() const { return bytes_.size(); }
    [[nodiscard]] bool empty() const { return bytes_.empty(); }
    [[nodiscard]] bool starts_with(std::string_view magic) const {
        return as_text(bytes_).starts_with(magic);
    }
    [[nodiscard]] const Origin& origin() const { return origin_; }

    /// A part of the bytes, which errors will call `origin`. Throws if it is out of range.
    [[nodiscard]] Blob slice(uint64_t offset, uint64_t size, Origin origin) const;
    /// The NUL-terminated string at `offset`. Throws if there is none.
    [[nodiscard]] std::string_view string_at(uint64_t offset) const;

    /// Maps a part of a file at once, for a system call that would take a page fault for each page.
    void populate(size_t offset, size_t size) const;
    /// Tells the system that a part of a mapped file is not needed for now. It stays readable.
    void evict(size_t offset, size_t size) const;
    void evict() const { evict(0, size()); }

private:
    void advise(size_t offset, size_t size, int advice) const;

    std::shared_ptr<const void> owner_;
    Bytes bytes_;
    Origin origin_;
    bool file_backed_ = false;
};

inline constexpr size_t kHugePage = size_t{2} << 20;

/// For memory that is about to be filled: it then takes few page faults. A small block is left alone.
void prefer_huge_pages(void* start, size_t size);

}  // namespace symtype
