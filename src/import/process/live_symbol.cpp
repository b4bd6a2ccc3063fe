#include "import/process/live_symbol.h"

#include <algorithm>
#include <dlfcn.h>
#include <sys/auxv.h>

#include "object/dynamic.h"
#include "symbols/symbol_names.h"

namespace symtype::imports {
namespace {

/// What __tls_get_addr adds to an offset, so that signed displacements reach further.
#if defined(__powerpc__) || defined(__mips__) || defined(__m68k__)
constexpr uint64_t kThreadOffsetBias = 0x8000;
#elif defined(__riscv)
constexpr uint64_t kThreadOffsetBias = 0x800;
#else
constexpr uint64_t kThreadOffsetBias = 0;
#endif

/// Where the loader binds an exported name. Null if no object of the global scope has it.
void* bound_address(const LoadedObject& program, const std::string& symbol) {
    const std::string name(without_version(symbol));
    const std::string version(version_of(symbol));
    return version.empty() ? dlsym(program.handle(), name.c_str())
                           : dlvsym(program.handle(), name.c_str(), version.c_str());
}

bool is_copy(const void* address, const CheckedSymbol& symbol, std::string_view name,
             const LoadedObject& program, const object::DebugFileFinder& finder) {
    Dl_info info;
    void* entry = nullptr;
    if (dladdr1(address, &info, &entry, RTLD_DL_SYMENT) == 0 || entry == nullptr ||
        static_cast<const ElfW(Sym)*>(entry)->st_size != symbol.size ||
        LoadedObject::holding(address).identity() != program.identity())
        return false;
    const std::optional<Blob> image = program.open_file(finder);
    return image && std::ranges::any_of(object::needed_symbols(object::ElfFile(*image)),
                                        [&](const object::NeededSymbol& needed) {
                                            return needed.is_copy && needed.name == without_version(name);
                                        });
}

}  // namespace

CheckedSymbol::CheckedSymbol(const object::ElfFile& file, const object::Symbol& symbol)
    : value(symbol.value), size(symbol.size), type(symbol.type) {
    if (!is_data(symbol)) return;
    object::SymbolTable(file).for_each_defined(symbol.type, [&](const object::Symbol& other) {
        if (other.binding != STB_LOCAL && ELF64_ST_VISIBILITY(other.other) == STV_DEFAULT &&
            is_alias_of(symbol, other))
            exported_as.emplace_back(other.name);
    });
}

std::variant<symtype_place, Refusal> locate(const CheckedSymbol& symbol, const LoadedObject& owner,
                                            const object::DebugFileFinder& finder) {
    const LoadedObject program = LoadedObject::named(nullptr);
    symtype_place place{};
    if (symbol.type == STT_TLS) {
        place.locate = reinterpret_cast<decltype(place.locate)>(dlsym(program.handle(), "__tls_get_addr"));
        size_t module = 0;
        if (place.locate == nullptr || dlinfo(owner.handle(), RTLD_DI_TLS_MODID, &module) != 0 || module == 0)
            return Refusal{Reason::Storage,
                           "it is thread-local, and this C library has no __tls_get_addr for it"};
        place.tls_index[0] = module;
        place.tls_index[1] = static_cast<uintptr_t>(symbol.value - kThreadOffsetBias);
    } else {
        // Where functions have descriptors, this is the owner's own, with its TOC.
        place.address =
            reinterpret_cast<void*>(owner.bias() + symbol.value);  // NOLINT(performance-no-int-to-ptr)
    }
    if (symbol.type == STT_GNU_IFUNC) {
        // Every machine's resolvers take this, if anything. The zeros say that no more is offered.
        using Resolver = void* (*)(unsigned long, void*, void*);
        place.address = reinterpret_cast<Resolver>(place.address)(getauxval(AT_HWCAP), nullptr, nullptr);
    }
    std::optional<Refusal> overridden;
    for (const std::string& name : symbol.exported_as) {
        void* live = bound_address(program, name);
        if (live == nullptr || live == symtype_address_of(&place)) continue;
        if (is_copy(live, symbol, name, program, finder)) return symtype_place{.address = live};
        overridden = {Reason::Storage, fmt::format("another object's {} overrides it in this process", name)};
    }
    if (overridden) return *overridden;
    return place;
}

}  // namespace symtype::imports
