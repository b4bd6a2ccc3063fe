#include "support/blob.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <forward_list>
#include <mutex>
#include <sys/mman.h>
#include <sys/stat.h>

#include "support/file_descriptor.h"

namespace symtype {
namespace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr bool kFuzzing = true;
#else
constexpr bool kFuzzing = false;
#endif

/// AddressSanitizer sees neither the end of a mapped file nor that of a section in it. So for the fuzzers,
/// this owns a file, and gives it and each of its sections a block of the heap.
class HeapCopies {
public:
    /// The copy has the same slack and the same alignment.
    Bytes add(Bytes bytes) const {
        const size_t skew = reinterpret_cast<uintptr_t>(bytes.data()) % alignof(std::max_align_t);
        const std::lock_guard lock(mutex_);
        uint8_t* copy = blocks_.emplace_front(skew + bytes.size() + Blob::kSlack).data() + skew;
        std::memcpy(copy, bytes.data(), bytes.size() + Blob::kSlack);
        return {copy, bytes.size()};
    }

private:
    mutable std::mutex mutex_;
    mutable std::forward_list<std::vector<uint8_t>> blocks_;
};

std::shared_ptr<void> map_zeros(size_t size, int protection) {
    void* start = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    return {start, [size](void* memory) { munmap(memory, size); }};
}

/// Memory that grows without being copied, and is zero until it is written.
class GrowingMemory {
public:
    GrowingMemory() = default;
    GrowingMemory(const GrowingMemory&) = delete;
    GrowingMemory& operator=(const GrowingMemory&) = delete;
    ~GrowingMemory() {
        if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
    }

    void grow() {
        const size_t size = align_up(bytes_.size() + bytes_.size() / 4 + 1, size_t{1} << 16);
        void* start = bytes_.empty()
                          ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                          : mremap(bytes_.data(), bytes_.size(), size, MREMAP_MAYMOVE);
        if (start == MAP_FAILED) throw std::bad_alloc();
        bytes_ = {static_cast<uint8_t*>(start), size};
    }
    [[nodiscard]] std::span<uint8_t> bytes() const { return bytes_; }

private:
    std::span<uint8_t> bytes_;
};

Bytes read_stream(const FileDescriptor& file, const std::string& path, GrowingMemory& memory) {
    for (size_t used = 0; used <= Blob::kMaxUnpackedSize;) {
        if (used + Blob::kSlack >= memory.bytes().size()) memory.grow();
        const std::span<uint8_t> room = memory.bytes().subspan(used);
        const ssize_t count = read(file.get(), room.data(), room.size() - Blob::kSlack);
        if (count < 0 && errno != EINTR) fail_with_errno(path, "read");
        if (count > 0) used += static_cast<size_t>(count);
        if (count == 0) return memory.bytes().first(used);
    }
    fail(path, "the stream is longer than the limit of 16 GiB");
}

}  // namespace

void prefer_huge_pages(void* start, size_t size) {
    const auto address = reinterpret_cast<uintptr_t>(start);
    const size_t skipped = align_up(address, kHugePage) - address;
    if (size >= skipped + kHugePage)
        madvise(static_cast<uint8_t*>(start) + skipped, size - skipped, MADV_HUGEPAGE);
}

Blob Blob::open(const std::string& path) {
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (!file.valid() || fstat(file.get(), &status) != 0) fail_with_errno(path, "open");
    if (S_ISREG(status.st_mode) && status.st_size > 0) {
        // The file is mapped over zero pages, which provide the slack.
        const auto size = static_cast<size_t>(status.st_size);
        const std::shared_ptr<void> memory = map_zeros(size + kSlack + kHugePage, PROT_READ);
        // With the same alignment as in the page cache, the kernel can map whole large folios.
        const auto address = reinterpret_cast<uintptr_t>(memory.get());
        uint8_t* start = static_cast<uint8_t*>(memory.get()) + (align_up(address, kHugePage) - address);
        if (mmap(start, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file.get(), 0) != MAP_FAILED) {
            Blob blob;
            blob.owner_ = memory;
            blob.bytes_ = {start, size};
            blob.origin_ = {path};
            blob.file_backed_ = true;
            if constexpr (kFuzzing) {
                const auto copies = std::make_shared<HeapCopies>();
                blob.bytes_ = copies->add(blob.bytes_);
                blob.owner_ = copies;
            }
            return blob;
        }
    }
    const auto memory = std::make_shared<GrowingMemory>();
    Blob blob;
    blob.bytes_ = read_stream(file, path, *memory);
    blob.owner_ = memory;
    blob.origin_ = {path};
    return blob;
}

Blob Blob::make(Origin origin, size_t size, const std::function<void(std::span<uint8_t>)>& fill) {
    std::shared_ptr<void> memory;
    if (size < kHugePage) {
        memory = std::shared_ptr<void>(std::calloc(size + kSlack, 1), std::free);
        if (!memory) throw std::bad_alloc();
    } else {
        memory = map_zeros(size + kSlack, PROT_READ | PROT_WRITE);
        prefer_huge_pages(memory.get(), size);
    }
    const std::span<uint8_t> bytes(static_cast<uint8_t*>(memory.get()), size);
    fill(bytes);
    Blob blob;
    blob.owner_ = std::move(memory);
    blob.bytes_ = bytes;
    blob.origin_ = std::move(origin);
    return blob;
}

Blob Blob::copy_of(Origin origin, Bytes bytes) {
    return make(std::move(origin), bytes.size(),
                [&](std::span<uint8_t> out) { std::ranges::copy(bytes, out.begin()); });
}

Blob Blob::adopt(Origin origin, std::vector<uint8_t> bytes) {
    const size_t size = bytes.size();
    bytes.resize(size + kSlack);
    const auto owner = std::make_shared<std::vector<uint8_t>>(std::move(bytes));
    Blob blob;
    blob.owner_ = owner;
    blob.bytes_ = {owner->data(), size};
    blob.origin_ = std::move(origin);
    return blob;
}

Blob Blob::slice(uint64_t offset, uint64_t size, Origin origin) const {
    if (!fits(offset, size, this->size())) {
        fail(origin.describe(), "truncated or corrupt: {} bytes at offset {:#x} pass the end, at {:#x}", size,
             offset, this->size());
    }
    Blob part;
    part.owner_ = owner_;
    part.bytes_ = bytes_.subspan(offset, size);
    part.origin_ = std::move(origin);
    part.file_backed_ = file_backed_;
    if (kFuzzing && file_backed_ && !part.origin_.section.empty())
        part.bytes_ = static_cast<const HeapCopies*>(owner_.get())->add(part.bytes_);
    return part;
}

std::string_view Blob::string_at(uint64_t offset) const {
    const size_t end = as_text(bytes_).find('\0', offset);
    if (end == std::string_view::npos) fail(origin_.describe(offset), "no terminated string starts here");
    return as_text(bytes_).substr(offset, end - offset);
}

void Blob::populate(size_t offset, size_t size) const { advise(offset, size, MADV_POPULATE_READ); }
void Blob::evict(size_t offset, size_t size) const { advise(offset, size, MADV_DONTNEED); }

void Blob::advise(size_t offset, size_t size, int advice) const {
    if (kFuzzing || !file_backed_ || size == 0) return;
    const uint8_t* start = data() + offset;
    const size_t before = reinterpret_cast<uintptr_t>(start) % static_cast<size_t>(getpagesize());
    madvise(const_cast<uint8_t*>(start - before), size + before, advice);
}

}  // namespace symtype
