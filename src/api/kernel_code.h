#pragma once

#include "api/analyse_code.h"
#include "kernel/objtool/orc_reader.h"

namespace symtype {

/// The findings under the kernel's rules, or nothing if the file is no x86-64 object of a kernel.
std::optional<CodeReport> check_kernel_object(const Blob& file, const CheckRequest& request);

/// Reads the ORC of a kernel, boot image, module or object. `kernel` names its dialect, unless it is empty.
void read_orc_tables(const std::string& path, std::string_view kernel,
                     const std::function<void(const objtool::OrcRow&)>& visit);

}  // namespace symtype
