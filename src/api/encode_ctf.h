#pragma once

#include "ctf/placement.h"
#include "open/type_loader.h"

namespace symtype {

struct CtfRequest {
    /// What each child dict serves.
    enum class Children : uint8_t {
        Automatic,  ///< A file if the inputs are a kernel's, and otherwise a unit.
        Unit,
        File,
    };

    std::vector<std::string> inputs;
    /// The policy, `prepare` and the handling of BTF and of files without types are set here.
    TypeLoader::Options loading;
    /// The ELF file that the CTF is for. Null for a raw file, which stands alone.
    std::shared_ptr<const object::ElfFile> target;
    ctf::Sharing sharing = ctf::Sharing::Unconflicted;
    Children children = Children::Automatic;
    std::string parent_name{ctf::kDefaultParentName};
    /// Also list, as variables, the functions and data that the target's .dynsym lacks.
    bool variables = false;
    /// Larger, but readers need not inflate it.
    bool uncompressed = false;
    /// Read this in place of the one input, which then only names it.
    std::optional<Blob> image;
};

struct CtfOutput {
    std::vector<uint8_t> ctf;
    /// A sentence for each thing that CTF cannot hold.
    std::vector<std::string> losses;
};

CtfOutput encode_ctf(CtfRequest request);

/// Writes the request's target to `path` with the CTF in place of any that it has. Atomic.
void write_ctf_into(const object::ElfFile& target, const std::string& path, std::vector<uint8_t> ctf);

}  // namespace symtype
