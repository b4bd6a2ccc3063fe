#include "support/output_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <random>

#include "support/error.h"

namespace symtype {
namespace {

namespace fs = std::filesystem;

/// Unlike fs::canonical, follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
    std::error_code error;
    while (fs::is_symlink(path, error)) path = path.parent_path() / fs::read_symlink(path);
    return path;
}

/// Holds back the signals that could end the program between two steps.
class DeferredSignals {
public:
    DeferredSignals() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before_);
    }
    DeferredSignals(const DeferredSignals&) = delete;
    DeferredSignals& operator=(const DeferredSignals&) = delete;
    ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

}  // namespace

OutputFile::OutputFile(std::string path, unsigned mode) : path_(std::move(path)) {
    struct stat old{};
    const bool exists = stat(path_.c_str(), &old) == 0;
    if (!exists && errno != ENOENT) fail_with_errno(path_, "write");
    // A file with no links is one that only a descriptor names, such as a captured /dev/stdout.
    if (exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0)) {
        file_ = FileDescriptor(open(path_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
        if (!file_.valid()) fail_with_errno(path_, "write");
        return;
    }
    if (exists) {
        old_ = old;
        mode = old.st_mode & 0700U;  // until it has its group
    }
    const fs::path target = follow_links(path_);
    target_ = target;
    const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
    if (access("/proc/self/fd", F_OK) == 0) {  // commit() names the file through /proc
        file_ = FileDescriptor(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
    }
    if (!file_.valid()) {  // NFS, among others, has no nameless files
        const std::string name = unused_name();
        file_ = FileDescriptor(open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
        if (!file_.valid()) fail_with_errno(path_, "create");
        temporary_ = name;
    }
}

OutputFile::~OutputFile() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

std::string OutputFile::unused_name() const {
    std::random_device random("getentropy");
    return fs::path(target_).replace_filename(fmt::format(".symtype-{:08x}{:08x}", random(), random()));
}

void OutputFile::reserve(uint64_t size) {
    // Only a hint: if there is no room, write() will say so.
    if (!target_.empty()) fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size));
}

void OutputFile::write_at(uint64_t offset, Bytes bytes) {
    while (!bytes.empty()) {
        const ssize_t count =
            target_.empty() && offset == size_
                ? ::write(file_.get(), bytes.data(), bytes.size())
                : pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count < 0 && errno != EINTR) fail_with_errno(path_, "write");
        if (count <= 0) continue;
        bytes = bytes.subspan(static_cast<size_t>(count));
        offset += static_cast<uint64_t>(count);
        size_ = std::max(size_, offset);
    }
}

void OutputFile::pad_to(uint64_t offset) {
    static constexpr std::array<uint8_t, 4096> kZeros{};
    while (size_ < offset) write(Bytes(kZeros).first(std::min<uint64_t>(kZeros.size(), offset - size_)));
}

void OutputFile::keep_owner_and_mode(const struct stat& old) const {
    // Only root may give a file away. For others it becomes their own, in the old group if they are in it.
    const bool same_owner = fchown(file_.get(), old.st_uid, old.st_gid) == 0;
    const bool same_group = same_owner || fchown(file_.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
    const mode_t mode = old.st_mode & (01777U | (same_owner ? S_ISUID : 0U) | (same_group ? S_ISGID : 0U));
    // FAT and the like have no modes to keep.
    if (fchmod(file_.get(), mode) != 0 && errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS)
        fail_with_errno(path_, "keep the mode");
}

void OutputFile::commit() {
    if (target_.empty()) return;
    if (old_) keep_owner_and_mode(*old_);  // only now, since writing clears the set-id bits
    // Network file systems report a full disk only when a descriptor is closed.
    if (close(dup(file_.get())) != 0) fail_with_errno(path_, "write");
    const DeferredSignals deferred;
    if (temporary_.empty()) {
        const std::string self = fmt::format("/proc/self/fd/{}", file_.get());
        const auto link_as = [&](const std::string& name) {
            return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
        };
        if (link_as(target_)) return;
        const std::string name = unused_name();
        if (errno != EEXIST || !link_as(name)) fail_with_errno(path_, "create");
        temporary_ = name;
    }
    if (rename(temporary_.c_str(), target_.c_str()) != 0) fail_with_errno(path_, "replace");
    temporary_.clear();
}

void refuse_to_replace(const std::string& output, std::span<const std::string> others,
                       std::string_view role) {
    for (const std::string& other : others) {
        std::error_code ignored;
        if (!other.empty() && fs::equivalent(output, other, ignored))
            fail(output, "is also {}, which the output would destroy", role);
    }
}

void write_file(const std::string& path, Bytes bytes) {
    OutputFile file(path);
    file.write(bytes);
    file.commit();
}

}  // namespace symtype
