#pragma once

#include "import/linux/module_editor.h"
#include "import/linux/setting.h"

namespace symtype::imports {

/// The numbers of a gate's symbols.
struct GateSymbols {
    uint32_t init = 0;
    uint32_t exit = 0;
    uint32_t token = 0;
};

/// Adds a gate's code and data to it.
GateSymbols add_gate_code(ModuleEditor& gate, std::string_view token, const Setting& setting,
                          std::span<const Provider* const> modules);

}  // namespace symtype::imports
