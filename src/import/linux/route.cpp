#include "import/linux/route.h"

namespace symtype::imports {
namespace {

using object::Symbol;

Address anchored(const kernel::Export& anchor, uint64_t anchor_address, uint64_t address) {
    return {
        .symbol = anchor.name, .addend = static_cast<int64_t>(address - anchor_address), .anchor = &anchor};
}

std::variant<Address, Refusal> by_anchor(const Provider& provider, const Symbol& symbol) {
    if (provider.is_kernel()) return anchored_in_kernel(provider, symbol.address);
    // The loader places each of a module's sections as it sees fit.
    if (const auto anchors = provider.open_exports(symbol.section); !anchors.empty())
        return anchored(*anchors[0].entry, anchors[0].symbol.address, symbol.address);
    return Refusal{
        Reason::Unreachable,
        fmt::format("without livepatch relocations it is reached from an export in its own section, "
                    "and {} has none in {} that is outside a namespace",
                    provider.name(), provider.section_of(symbol).name)};
}

/// Namesakes are counted from 1: by address in vmlinux, and in the order of its symbol table in a module.
std::variant<Address, Refusal> by_livepatch(const Provider& provider, const Found& found) {
    if (provider.name().find('.') != std::string::npos)
        return Refusal{Reason::Unreachable,
                       "a livepatch relocation cannot name a module with a dot in its name"};
    const std::vector<uint32_t> namesakes = provider.namesakes(found.symbol.name);
    size_t position = namesakes.size() > 1 ? 1 : 0;
    for (const uint32_t index : namesakes) {
        const Symbol other = provider.symbols().at(index);
        if (provider.is_kernel()) {
            const bool is_listed =
                other.in_section() ? provider.section_of(other).allocated() : other.binding != STB_LOCAL;
            if (is_listed && other.address < found.symbol.address) ++position;
        } else if (index < found.symbol_index) {
            if (!provider.stays_loaded(other)) {
                return Refusal{Reason::Unreachable,
                               fmt::format("the kernel finds it by counting its namesakes in {}, and one of "
                                           "them is not always listed",
                                           provider.name())};
            }
            ++position;
        }
    }
    return Address{.symbol = fmt::format(".klp.sym.{}.{},{}", provider.name(), found.symbol.name, position),
                   .section = kLivepatchSection};
}

}  // namespace

Route choose_route(const Provider& kernel, std::optional<Route> wish) {
    // Since this function came (Linux 5.8), the loader applies them with all other relocations: before it
    // reads jump labels, static calls, alternatives and call sites.
    const bool has_livepatch = kernel.find_symbol("klp_apply_section_relocs").has_value();
    if (wish == Route::Livepatch && !has_livepatch)
        fail(kernel.file().name(), "has no livepatch relocations: it was built without CONFIG_LIVEPATCH");
    return wish.value_or(has_livepatch ? Route::Livepatch : Route::Anchor);
}

Address anchored_in_kernel(const Provider& kernel, uint64_t address) {
    const kernel::Export& anchor = kernel.needed_export(kKernelAnchor);
    const std::optional<Symbol> symbol = kernel.find_symbol(kKernelAnchor);
    if (!symbol) fail(kernel.file().name(), "its symbol table lacks {}, which it exports", kKernelAnchor);
    return anchored(anchor, symbol->address, address);
}

std::variant<Address, Refusal> address_of(const Provider& provider, const Found& found, Route route) {
    const Symbol& symbol = found.symbol;
    // Before Linux 6.15 these are offsets from zero, which KASLR leaves alone.
    if (provider.is_kernel() && provider.is_per_cpu(symbol) && provider.section_of(symbol).address == 0)
        return Address{
            .symbol = std::string(symbol.name), .section = Symbol::kAbsolute, .value = symbol.address};
    return route == Route::Anchor ? by_anchor(provider, symbol) : by_livepatch(provider, found);
}

}  // namespace symtype::imports
