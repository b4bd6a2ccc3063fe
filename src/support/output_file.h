#pragma once

#include <optional>
#include <string>
#include <sys/stat.h>

#include "support/bytes.h"
#include "support/file_descriptor.h"

namespace symtype {

/// Replaces a file all at once: until commit() succeeds, the old file is as it was.
///
/// The new content grows in a nameless file, so that even a killed process leaves nothing behind.
/// A symbolic link is followed, and an existing file keeps its mode. Devices and pipes are written directly.
class OutputFile {
public:
    /// `mode` is for a file that does not exist yet; the umask applies.
    explicit OutputFile(std::string path, unsigned mode = 0666);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    /// Announces the final size. A file system fills blocks faster that it could allocate all at once.
    void reserve(uint64_t size);
    void write(Bytes bytes) { write_at(size_, bytes); }
    /// Writes over earlier bytes, which a pipe refuses, or goes on at the end.
    void write_at(uint64_t offset, Bytes bytes);
    /// Writes zeros until the file is `offset` bytes long.
    void pad_to(uint64_t offset);
    [[nodiscard]] uint64_t size() const { return size_; }
    void commit();

private:
    [[nodiscard]] std::string unused_name() const;
    void keep_owner_and_mode(const struct stat& old) const;

    std::string path_;                ///< As the user gave it.
    std::string target_;              ///< With links resolved; empty for a device or pipe.
    std::string temporary_;           ///< The new file's name, once it has one.
    std::optional<struct stat> old_;  ///< Of the file that is replaced.
    FileDescriptor file_;
    uint64_t size_ = 0;
};

/// Throws if `output` is one of `others`, by any name. `role` says what those are, such as "the base".
void refuse_to_replace(const std::string& output, std::span<const std::string> others, std::string_view role);

void write_file(const std::string& path, Bytes bytes);

}  // namespace symtype
