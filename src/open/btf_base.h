#pragma once

#include "open/btf_input.h"

namespace symtype {

/// The BTF that split BTF rests on.
struct BtfBase {
    std::shared_ptr<const btf::File> file;  ///< Null if none was found.
    /// Why the two do not belong together, as far as their containers show. Empty if nothing speaks against
    /// it.
    std::string mismatch;
};

/// The chain of `paths` or, without any, the kernel that a module evidently belongs to: the `vmlinux` beside
/// a file of /sys/kernel/btf, that of the build tree or the package around a module, or the running one.
BtfBase find_btf_base(const Blob& image, const BtfSections& sections, std::span<const std::string> paths);

/// For split BTF whose base was neither named nor found. A file that also has DWARF can do without.
class MissingBase final : public Error {
public:
    explicit MissingBase(const Blob& image);
};

}  // namespace symtype
