/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Typed import of unexported functions and variables, for C and C++. See docs/import.md.
 *
 *     extern int max_threads;
 *     SYMTYPE_IMPORT(max_threads);
 *
 * Write the macros outside of functions, after the declaration, and compile with -g: the expected type is
 * taken from your own debug information. In a Linux module, then use the name as usual. In a program, bind it
 * with symtype_import(), and use SYMTYPE_IMPORTED(name).
 */
#ifndef SYMTYPE_IMPORT_H
#define SYMTYPE_IMPORT_H

/* NOLINTBEGIN: this is C, also for the kernel */

#ifdef __cplusplus
#define SYMTYPE_NULL_ nullptr
#else
#define SYMTYPE_NULL_ 0
#endif

/* A name may be a macro for another. Passing it on expands it, which # and ## alone would not. */
#define SYMTYPE_TEXT_(name) #name
#define SYMTYPE_SLOT_(name) symtype_slot_##name

#define SYMTYPE_IMPORT(name) SYMTYPE_IMPORT_AS(name, SYMTYPE_TEXT_(name), "")

/* Of several statics with this name, that of one source file: "fork.c", or "kernel/fork.c". */
#define SYMTYPE_IMPORT_FROM(name, source) SYMTYPE_IMPORT_AS(name, SYMTYPE_TEXT_(name), source)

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
    } symtype_record_##name                            \
        __attribute__((__used__, __section__(".symtype.imports"))) = {SYMTYPE_NULL_, storage, text}

#ifdef __KERNEL__

/* For a variable that DECLARE_PER_CPU or a variant declared. Only clang needs to be told. */
#define SYMTYPE_IMPORT_PER_CPU(name) SYMTYPE_IMPORT_PER_CPU_AS(name, SYMTYPE_TEXT_(name), "")
#define SYMTYPE_IMPORT_PER_CPU_AS(name, symbol, source) \
    SYMTYPE_DECLARE_(name, SYMTYPE_PER_CPU_STORAGE_(name), symbol, source, __LINE__)

/* 'p' for per-CPU, else 'o'. Without CONFIG_SMP, a per-CPU variable is an ordinary one. */
#if !defined(CONFIG_SMP)
#define SYMTYPE_STORAGE_(name) 'o'
#define SYMTYPE_PER_CPU_STORAGE_(name) 'o'
#elif defined(__clang__) || __GNUC__ < 9
#define SYMTYPE_STORAGE_(name) 'o'
#define SYMTYPE_PER_CPU_STORAGE_(name) 'p'
#else
#define SYMTYPE_IS_IN_(name, part) __builtin_has_attribute(name, __section__(".data..percpu" part))
#define SYMTYPE_STORAGE_(name)                                                                     \
    (SYMTYPE_IS_IN_(name, "") || SYMTYPE_IS_IN_(name, "..first") ||                                \
             SYMTYPE_IS_IN_(name, "..shared_aligned") || SYMTYPE_IS_IN_(name, "..page_aligned") || \
             SYMTYPE_IS_IN_(name, "..read_mostly") || SYMTYPE_IS_IN_(name, "..decrypted") ||       \
             SYMTYPE_IS_IN_(name, "..hot.." #name)                                                 \
         ? 'p'                                                                                     \
         : 'o')
#define SYMTYPE_PER_CPU_STORAGE_(name) SYMTYPE_STORAGE_(name)
#endif

#define SYMTYPE_DECLARE_(name, storage, symbol, source, line) \
    SYMTYPE_RECORD_(name, storage, symbol, source, line)

#else

#include "export.h"

/* What symtype_import() binds. */
#define SYMTYPE_SLOT(name) (&SYMTYPE_SLOT_(name))

/*
 * The function or variable itself, once its slot is bound: call it, assign to it, or keep its address.
 * A thread-local variable is that of the calling thread.
 */
#define SYMTYPE_IMPORTED(name) \
    (*__extension__(__typeof__(name)*) symtype_address_of(&SYMTYPE_SLOT_(name).place))

/* The members of these two are private. */
struct symtype_place {
    void* address;
    void* (*locate)(const unsigned long*);
    unsigned long tls_index[2];
};

struct symtype_slot {
    const char* record;
    void* owner;
    struct symtype_place place;
};

static __inline__ __attribute__((__always_inline__, __unused__)) void* symtype_address_of(
    const struct symtype_place* place) {
    return __builtin_expect(!place->address && place->locate, 0) ? place->locate(place->tls_index)
                                                                 : place->address;
}

enum { SYMTYPE_IMPORT_OK, SYMTYPE_IMPORT_REFUSED, SYMTYPE_IMPORT_FAILED };

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Checks an import against an object that is loaded already, and binds its slot. `object` is a name as for
 * dlopen(), or NULL for the program; it stays loaded until the slot is released. Thread-safe.
 * If `message` is not NULL, it gets NULL on success, and otherwise the reason, which the caller must free().
 */
SYMTYPE_EXPORT int symtype_import(const char* object, struct symtype_slot* slot, char** message);

/* The same for a table that ends in NULL. It binds all the slots, or none. */
SYMTYPE_EXPORT int symtype_import_table(const char* object, struct symtype_slot* const* table,
                                        char** message);

/* Unbinds a slot, which no thread may be using, and lets its object be unloaded. */
SYMTYPE_EXPORT void symtype_import_release(struct symtype_slot* slot);

#ifdef __cplusplus
}
#endif

#define SYMTYPE_STORAGE_(name) 'o'
#define SYMTYPE_SLOT_VALUE_(name)                                                                       \
    {                                                                                                   \
        &symtype_record_##name.symtype_storage, SYMTYPE_NULL_, { SYMTYPE_NULL_, SYMTYPE_NULL_, {0, 0} } \
    }
#define SYMTYPE_DECLARE_(name, storage, symbol, source, line)                         \
    SYMTYPE_RECORD_(name, storage, symbol, source, line);                             \
    static SYMTYPE_SLOT_TYPE_(name) symtype_slot_##name __attribute__((__unused__)) = \
        SYMTYPE_SLOT_VALUE_(name)

#ifndef __cplusplus
#define SYMTYPE_SLOT_TYPE_(name) struct symtype_slot
#else
#define SYMTYPE_SLOT_TYPE_(name) ::symtype::Import<__typeof__(name)>

namespace symtype {

/* In C++ a slot knows its type, and acts as a pointer to it. */
template <typename T>
struct Import : symtype_slot {
    constexpr Import(const char* text, void* object, symtype_place where)
        : symtype_slot{text, object, where} {}
    Import(const Import&) = delete;
    Import& operator=(const Import&) = delete;

    /* Null until it is bound. */
    T* get() const { return __extension__(T*) symtype_address_of(&place); }
    T& operator*() const { return *get(); }
    T* operator->() const { return get(); }
    /* It makes the import of a function callable. */
    operator T*() const { return get(); }
};

}  // namespace symtype

#if defined(__cpp_exceptions) && __has_include(<stdexcept>)
#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace symtype {

class ImportError : public std::runtime_error {
public:
    ImportError(const char* message, bool is_refusal) : std::runtime_error(message), refused(is_refusal) {}

    /* If not, the object is not loaded or a file cannot be read. */
    bool refused;
};

/* Binds all the slots or none, and returns the first. Throws ImportError. */
template <typename T, typename... Others>
const Import<T>& import_from(const char* object, Import<T>* first, Import<Others>*... others) {
    symtype_slot* const table[] = {first, others..., nullptr};
    char* text = nullptr;
    const int status = symtype_import_table(object, table, &text);
    const std::unique_ptr<char, void (*)(void*)> message(text, std::free);
    if (status != SYMTYPE_IMPORT_OK)
        throw ImportError(text ? text : "out of memory", status == SYMTYPE_IMPORT_REFUSED);
    return *first;
}

}  // namespace symtype

#endif /* exceptions */
#endif /* __cplusplus */
#endif /* __KERNEL__ */

/* NOLINTEND */

#endif
