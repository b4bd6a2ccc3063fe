/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Typed import of unexported functions and variables, for C and C++. See docs/import.md.
 *
 *     extern int max_threads;
 *     SYMTYPE_IMPORT(max_threads);
 *
 * Write the macros at file scope, after the declaration, and compile with -g: the expected type is taken from
 * your own debug information. In a Linux module, then use the name as usual. In a program, bind it with
 * symtype_import(), and use SYMTYPE_IMPORTED(name).
 */
#ifndef SYMTYPE_IMPORT_H
#define SYMTYPE_IMPORT_H

/* NOLINTBEGIN: this is C, also for the kernel */

#define SYMTYPE_IMPORT(name) SYMTYPE_IMPORT_AS(name, #name, "")

/* Of several statics with this name, that of one source file: "fork.c", or "kernel/fork.c". */
#define SYMTYPE_IMPORT_FROM(name, source) SYMTYPE_IMPORT_AS(name, #name, source)

/* The same for a symbol that you declare under another name. `symbol` and `source` are string literals. */
#define SYMTYPE_IMPORT_AS(name, symbol, source) \
    SYMTYPE_DECLARE_(name, SYMTYPE_STORAGE_(name), symbol, source, __LINE__)

/*
 * An import's record. Its struct carries the expected type into DWARF, BTF or CTF, and its text names that
 * struct. In the section, the texts stand between zeros: "STORAGE TAG\tNAME\tSYMBOL\tSOURCE", without the
 * blank.
 */
#define SYMTYPE_RECORD_(name, storage, symbol, source, line)            \
    SYMTYPE_RECORD_TEXT_(name, storage, symtype_import_##line##_##name, \
                         "symtype_import_" #line "_" #name "\t" #name "\t" symbol "\t" source)
#define SYMTYPE_RECORD_TEXT_(name, storage, tag, text) \
    static const struct tag {                          \
        __typeof__(name)* symtype_expected;            \
        char symtype_storage;                          \
        char symtype_text[sizeof(text)];               \
    } symtype_record_##name __attribute__((__used__, __section__(".symtype.imports"))) = {0, storage, text}

#ifdef __KERNEL__

/* 'p' for a variable that DECLARE_PER_CPU declared. Only gcc can tell. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 9
#define SYMTYPE_STORAGE_(name) (__builtin_has_attribute(name, __section__(".data..percpu")) ? 'p' : 'o')
#else
#define SYMTYPE_STORAGE_(name) 'o'
#endif

#define SYMTYPE_DECLARE_(name, storage, symbol, source, line) \
    SYMTYPE_RECORD_(name, storage, symbol, source, line)

#else

#define SYMTYPE_STORAGE_(name) 'o'

#endif

/* NOLINTEND */

#endif
