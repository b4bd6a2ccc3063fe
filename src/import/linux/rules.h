#pragma once

#include "import/linux/setting.h"

namespace symtype::imports {

/// Why a module must not import this symbol, whatever its type.
std::optional<Refusal> refuse_in_module(const Setting& setting, const Request& request, const Found& found);

}  // namespace symtype::imports
