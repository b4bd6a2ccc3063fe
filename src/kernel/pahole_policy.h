#pragma once

#include "btf/file.h"
#include "symbols/policy.h"

namespace symtype::kernel {

/// The features of pahole that bear on which functions, variables and tags are declared.
struct PaholeFeatures {
    bool per_cpu_variables = true;      ///< var
    bool all_variables = false;         ///< global_var
    bool skip_bad_variables = false;    ///< encode_force
    bool consistent_functions = false;  ///< consistent_func
    bool kfunc_tags = false;            ///< decl_tag_kfuncs
    bool attributes = false;            ///< attributes
};

/// Declares what pahole 1.32 does. `embedded_btf` gives the BTF that the file already has, in the rare case
/// that it is needed.
std::unique_ptr<SymbolPolicy> pahole_policy(
    const ObjectFiles& files, PaholeFeatures features,
    const std::function<std::shared_ptr<const btf::File>()>& embedded_btf);

}  // namespace symtype::kernel
