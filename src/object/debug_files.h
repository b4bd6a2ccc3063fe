#pragma once

#include <memory>
#include <string>
#include <vector>

#include "object/elf_file.h"

namespace symtype::object {

/// Finds the files that hold debug information on behalf of another, the way gdb does.
class DebugFileFinder {
public:
    /// `roots` are searched before /usr/lib/debug.
    explicit DebugFileFinder(std::vector<std::string> roots = {});

    struct Result {
        std::shared_ptr<const ElfFile> file;  ///< Null if none was found.
        std::string why_not;  ///< What was sought or rejected; empty if nothing points anywhere.
    };

    /// The separate debug file of a stripped one, by build id, by a kernel's release, or by .gnu_debuglink.
    /// A candidate must have the same build id or, without one, the link's checksum.
    [[nodiscard]] Result find_separate(const ElfFile& stripped) const;

    /// The file that dwz moved shared entries to, named by .gnu_debugaltlink or .debug_sup.
    /// Null if the file names none; throws if it cannot be found.
    [[nodiscard]] std::shared_ptr<const ElfFile> find_supplement(const ElfFile& file) const;

    /// Where the debug file of this build would be.
    [[nodiscard]] std::vector<std::string> paths_by_build_id(Bytes id) const;

private:
    std::vector<std::string> roots_;
};

}  // namespace symtype::object
