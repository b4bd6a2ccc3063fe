#pragma once

#include "ctf/dict_writer.h"

namespace symtype::ctf {

struct ArchiveOptions {
    std::string parent_name{kDefaultParentName};
    /// By LinkUnit::child. They need not differ: repeats get "#0", "#1" and so on, as from GNU ld.
    std::vector<std::string> child_names;
    unsigned jobs = 1;
    bool uncompressed = false;
};

/// An archive of the parent and each child that is not empty, or the bare parent if there is no such child.
std::vector<uint8_t> write_archive(const DictWriter& writer, const Placement& placement, Target target,
                                   const ArchiveOptions& options);

}  // namespace symtype::ctf
