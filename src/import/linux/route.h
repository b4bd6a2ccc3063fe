#pragma once

// How the kernel's loader is told where an unexported symbol is.

#include <variant>

#include "import/linux/provider.h"
#include "import/verdict.h"

namespace symtype::imports {

enum class Route : uint8_t {
    Livepatch,  ///< The loader looks the name up in kallsyms.
    Anchor,     ///< The loader adds a constant to the address of an export.
};

/// The export from which places in vmlinux are counted: the image moves as a whole.
inline constexpr std::string_view kKernelAnchor = "copy_from_kernel_nofault";
inline constexpr uint32_t kLivepatchSection = object::Symbol::kReserved | 0xff20;  // SHN_LIVEPATCH

/// The symbol that takes the place of the importer's undefined one.
struct Address {
    std::string symbol;
    uint32_t section = SHN_UNDEF;  ///< Or kLivepatchSection, or Symbol::kAbsolute.
    uint64_t value = 0;
    int64_t addend = 0;
    const kernel::Export* anchor = nullptr;  ///< If the symbol is undefined.
};

/// Without a wish, livepatch relocations if the kernel applies them. Throws if it cannot be granted.
Route choose_route(const Provider& kernel, std::optional<Route> wish);

/// An address in vmlinux, by way of the anchor.
Address anchored_in_kernel(const Provider& kernel, uint64_t address);

/// Or why this route does not lead there.
std::variant<Address, Refusal> address_of(const Provider& provider, const Found& found, Route route);

}  // namespace symtype::imports
