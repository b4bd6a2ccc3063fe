#!/usr/bin/env python3
"""Print the declaration of each function and variable of a file, through the C interface.

usage: list_symbols.py FILE
"""
import ctypes
import os
import sys
from ctypes import byref, c_bool, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p

SYMTYPE_ERROR = 2


class Type(ctypes.Structure):
    _fields_ = [("graph", c_void_p), ("id", c_uint32), ("scope", c_uint32)]


class Symbol(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("type", Type), ("address", c_uint64), ("size", c_uint64),
                ("section", c_char_p), ("binding", c_char_p), ("index", c_uint32), ("is_function", c_bool)]


library = ctypes.CDLL("libsymtype.so.0")
library.symtype_error.restype = c_char_p


def check(status: int) -> None:
    if status == SYMTYPE_ERROR:
        sys.exit(library.symtype_error().decode(errors="replace"))


def declaration(symbol: Symbol) -> str:
    text = c_char_p()
    check(library.symtype_declaration(symbol.type, symbol.name, byref(text)))
    result = (text.value or b"").decode()
    library.symtype_free(text)
    return result


def main(path: str) -> None:
    file, count = c_void_p(), c_size_t()
    check(library.symtype_open(os.fsencode(path), None, byref(file)))
    # The first call only counts.
    check(library.symtype_symbols(file, None, None, c_size_t(0), byref(count)))
    symbols = (Symbol * count.value)()
    check(library.symtype_symbols(file, None, symbols, count, byref(count)))
    for symbol in symbols:
        if symbol.type.graph:
            print(f"{declaration(symbol)};")
    library.symtype_close(file)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
