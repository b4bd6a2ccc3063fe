#pragma once

#include <string>

#include "btf/file.h"

namespace symtype::btf {

/// The kernel's rules depend on how BTF reaches it.
enum class Rules : uint8_t {
    Loaded,  ///< Through the bpf() system call: all of them.
    Kernel,  ///< A kernel's or a module's own: not the limits that only the system call has.
    Object,  ///< A BPF object's, in which a loader first fills in sections and replaces externs.
};

struct Problem {
    uint32_t type = 0;  ///< Zero if it is not about one.
    std::string text;
};

/// What the kernel would refuse, by type id. `file` must have been opened from `blob`.
std::vector<Problem> verify(const File& file, const Blob& blob, Rules rules, uint8_t pointer_size);

}  // namespace symtype::btf
