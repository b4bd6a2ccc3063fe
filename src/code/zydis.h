#pragma once

#include <Zydis/Zydis.h>

namespace symtype::code::x86 {

/// The functions of Zydis that we use.
struct Zydis {
    decltype(&ZydisDecoderInit) init_decoder;
    decltype(&ZydisDecoderDecodeFull) decode;
    decltype(&ZydisRegisterGetLargestEnclosing) enclosing_register;
};

/// Throws if Zydis is a shared library that cannot be loaded.
const Zydis& zydis();

}  // namespace symtype::code::x86
