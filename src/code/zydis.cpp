#include "code/zydis.h"

#include <dlfcn.h>

#include "support/error.h"

namespace symtype::code::x86 {
namespace {

#ifdef SYMTYPE_ZYDIS_SONAME
/// Loading it at the start would add a tenth to each short run of the commands that decode nothing.
Zydis load() {
    void* library = dlopen(SYMTYPE_ZYDIS_SONAME, RTLD_LAZY);
    const auto find = [&]<typename Function>(const char* name, Function*& function) {
        function = library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
        if (function == nullptr) throw Error(fmt::format("cannot load the x86 decoder: {}", dlerror()));
    };
    Zydis loaded{};
    find("ZydisDecoderInit", loaded.init_decoder);
    find("ZydisDecoderDecodeFull", loaded.decode);
    find("ZydisRegisterGetLargestEnclosing", loaded.enclosing_register);
    return loaded;
}
#else
Zydis load() { return {ZydisDecoderInit, ZydisDecoderDecodeFull, ZydisRegisterGetLargestEnclosing}; }
#endif

}  // namespace

const Zydis& zydis() {
    static const Zydis functions = load();
    return functions;
}

}  // namespace symtype::code::x86
