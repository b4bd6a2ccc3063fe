/* SPDX-License-Identifier: MIT */
/*
 * The symbols and types of kernels and binaries, for C99. docs/library.md is the guide. Each function stands
 * for one in <symtype/symtype.hpp>, which says more.
 *
 * - Results go through the last arguments, which are left alone on an error.
 * - A function that fills a list stores up to `capacity` items, and sets `count` to how many there are.
 *   With a capacity of zero, the list may be null.
 * - Types and `const char*` results live as long as their file or builder. Pass others to symtype_free().
 * - Options may be null, and all zeros are the defaults. Lists of strings end in a null pointer.
 * - Threads may share a file and its types, but not a builder.
 */
#ifndef SYMTYPE_SYMTYPE_H
#define SYMTYPE_SYMTYPE_H

/* NOLINTBEGIN: this is C */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <symtype/export.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum symtype_status {
    SYMTYPE_OK,
    SYMTYPE_NOT_FOUND, /* Only where it is mentioned. */
    SYMTYPE_ERROR
} symtype_status;

/* Why this thread's last SYMTYPE_ERROR came about: one line, safe for a terminal, valid until its next. */
SYMTYPE_EXPORT const char* symtype_error(void);
SYMTYPE_EXPORT const char* symtype_version(void);
SYMTYPE_EXPORT void symtype_free(void* memory);

/* Types */

typedef enum symtype_kind {
    SYMTYPE_VOID,
    SYMTYPE_INTEGER,
    SYMTYPE_FLOAT,
    SYMTYPE_POINTER,
    SYMTYPE_REFERENCE,
    SYMTYPE_RVALUE_REFERENCE,
    SYMTYPE_MEMBER_POINTER,
    SYMTYPE_ARRAY,
    SYMTYPE_STRUCT,
    SYMTYPE_UNION,
    SYMTYPE_ENUM,
    SYMTYPE_TYPEDEF,
    SYMTYPE_CONST,
    SYMTYPE_VOLATILE,
    SYMTYPE_RESTRICT,
    SYMTYPE_ATOMIC,
    SYMTYPE_TYPE_TAG,
    SYMTYPE_PROTOTYPE,
    SYMTYPE_FUNCTION,
    SYMTYPE_VARIABLE,
    SYMTYPE_DATA_SECTION,
    SYMTYPE_DECL_TAG,
    SYMTYPE_UNKNOWN
} symtype_kind;

/* Pass it by value, and only read its fields. With a null `graph` it is no type, which is not `void`. */
typedef struct symtype_type {
    const void* graph;
    uint32_t id;
    uint32_t scope;
} symtype_type;

typedef struct symtype_type_info {
    const char* name;      /* Empty if it has none. */
    symtype_type target;   /* What it points to, holds, stands for or returns; or no type. */
    symtype_type resolved; /* Behind all typedefs, qualifiers and type tags. */
    uint64_t size;
    uint64_t count; /* Of an array's elements. */
    symtype_kind kind;
    bool has_size; /* False for void, a prototype, and a type that is only declared. */
    bool is_signed;
    bool is_variadic;
} symtype_type_info;

/* A field or parameter. */
typedef struct symtype_member {
    const char* name;
    symtype_type type;
    uint64_t bit_offset;
    uint32_t bit_width; /* Zero unless it is a bit-field. */
} symtype_member;

typedef struct symtype_enumerator {
    const char* name;
    int64_t value;
} symtype_enumerator;

SYMTYPE_EXPORT symtype_status symtype_describe(symtype_type type, symtype_type_info* info);
SYMTYPE_EXPORT symtype_status symtype_members(symtype_type type, symtype_member* list, size_t capacity,
                                              size_t* count);
SYMTYPE_EXPORT symtype_status symtype_enumerators(symtype_type type, symtype_enumerator* list,
                                                  size_t capacity, size_t* count);
/* One line of C. `name` may be null. */
SYMTYPE_EXPORT symtype_status symtype_declaration(symtype_type type, const char* name, char** text);
/* A C header that defines the type, or the names that it mentions. */
SYMTYPE_EXPORT symtype_status symtype_definition(symtype_type type, char** text);

/* Files */

typedef struct symtype_file symtype_file;

typedef struct symtype_open_options {
    const char* const* bases;
    const char* const* debug_dirs;
    unsigned jobs;
    bool dwarf_only;
} symtype_open_options;

typedef struct symtype_symbol {
    const char* name;
    symtype_type type; /* No type if it is not known. */
    uint64_t address;
    uint64_t size;
    const char* section;
    const char* binding;
    uint32_t index;
    bool is_function;
} symtype_symbol;

typedef enum symtype_table { SYMTYPE_DYNSYM, SYMTYPE_SYMTAB } symtype_table;

SYMTYPE_EXPORT symtype_status symtype_open(const char* path, const symtype_open_options* options,
                                           symtype_file** file);
/* Copies the bytes. */
SYMTYPE_EXPORT symtype_status symtype_open_memory(const void* bytes, size_t size,
                                                  const symtype_open_options* options, symtype_file** file);
/* `file` may be null. */
SYMTYPE_EXPORT void symtype_close(symtype_file* file);

/* Those of this name or, if that is null, all. */
SYMTYPE_EXPORT symtype_status symtype_symbols(const symtype_file* file, const char* name,
                                              symtype_symbol* list, size_t capacity, size_t* count);
/* Both give SYMTYPE_NOT_FOUND, and no type, if the symbol is not defined or its type is not known. */
SYMTYPE_EXPORT symtype_status symtype_symbol_type(const symtype_file* file, const char* name,
                                                  symtype_type* type);
SYMTYPE_EXPORT symtype_status symtype_symbol_type_at(const symtype_file* file, symtype_table table,
                                                     uint32_t index, symtype_type* type);
/* By a name such as "struct sock". SYMTYPE_NOT_FOUND if the count is zero. */
SYMTYPE_EXPORT symtype_status symtype_find_types(const symtype_file* file, const char* name,
                                                 symtype_type* list, size_t capacity, size_t* count);
SYMTYPE_EXPORT symtype_status symtype_type_count(const symtype_file* file, uint32_t* count);
SYMTYPE_EXPORT symtype_status symtype_type_by_id(const symtype_file* file, uint32_t id, symtype_type* type);

/* Comparing */

typedef enum symtype_impact {
    SYMTYPE_IMPACT_UNKNOWN,
    SYMTYPE_IMPACT_COMPATIBLE,
    SYMTYPE_IMPACT_BREAKING
} symtype_impact;

typedef struct symtype_change {
    const char* subject;
    const char* kind;
    const char* text;
    const char* path;
    symtype_impact impact;
} symtype_change;

/* The change lives only during the call. */
typedef void symtype_on_change(const symtype_change* change, void* context);

typedef struct symtype_diff_options {
    const char* const* names;
    bool private_symbols;
    bool all_types;
} symtype_diff_options;

SYMTYPE_EXPORT symtype_status symtype_compare(symtype_type before, symtype_type after,
                                              symtype_on_change* on_change, void* context);
SYMTYPE_EXPORT symtype_status symtype_diff(const symtype_file* before, const symtype_file* after,
                                           const symtype_diff_options* options, symtype_on_change* on_change,
                                           void* context);

/* Encoding */

typedef enum symtype_format { SYMTYPE_BTF, SYMTYPE_CTF } symtype_format;

typedef struct symtype_encode_options {
    const char* const* bases;
    const char* const* debug_dirs;
    /* Told of each thing that the format could not hold. May be null. */
    void (*on_warning)(const char* text, void* context);
    void* context;
    symtype_format format;
    unsigned jobs;
    bool layout;
    bool distill;
    bool variables;
    bool uncompressed;
} symtype_encode_options;

SYMTYPE_EXPORT symtype_status symtype_encode(const char* const* inputs, const symtype_encode_options* options,
                                             void** bytes, size_t* size);
SYMTYPE_EXPORT symtype_status symtype_encode_into(const char* elf, const char* const* inputs,
                                                  const symtype_encode_options* options);

/* Building. The name of a struct, union, enum, field or parameter may be null. */

typedef struct symtype_builder symtype_builder;

typedef enum symtype_byte_order {
    SYMTYPE_NATIVE_ENDIAN,
    SYMTYPE_LITTLE_ENDIAN,
    SYMTYPE_BIG_ENDIAN
} symtype_byte_order;

typedef enum symtype_encoding {
    SYMTYPE_AS_UNSIGNED,
    SYMTYPE_AS_SIGNED,
    SYMTYPE_AS_BOOLEAN,
    SYMTYPE_AS_FLOAT
} symtype_encoding;

SYMTYPE_EXPORT symtype_status symtype_builder_new(unsigned pointer_size, symtype_byte_order order,
                                                  symtype_builder** builder);
/* `builder` may be null. */
SYMTYPE_EXPORT void symtype_builder_free(symtype_builder* builder);

SYMTYPE_EXPORT symtype_status symtype_build_void(symtype_builder* builder, symtype_type* type);
SYMTYPE_EXPORT symtype_status symtype_build_scalar(symtype_builder* builder, const char* name, uint64_t size,
                                                   symtype_encoding encoding, symtype_type* type);
/* SYMTYPE_POINTER, SYMTYPE_CONST, SYMTYPE_VOLATILE or SYMTYPE_RESTRICT. */
SYMTYPE_EXPORT symtype_status symtype_build_derived(symtype_builder* builder, symtype_kind kind,
                                                    symtype_type target, symtype_type* type);
SYMTYPE_EXPORT symtype_status symtype_build_array(symtype_builder* builder, symtype_type element,
                                                  uint64_t count, symtype_type* type);
SYMTYPE_EXPORT symtype_status symtype_build_typedef(symtype_builder* builder, const char* name,
                                                    symtype_type target, symtype_type* type);
SYMTYPE_EXPORT symtype_status symtype_build_prototype(symtype_builder* builder, symtype_type result,
                                                      const symtype_member* parameters, size_t count,
                                                      bool variadic, symtype_type* type);
SYMTYPE_EXPORT symtype_status symtype_build_enum(symtype_builder* builder, const char* name, uint64_t size,
                                                 bool is_signed, const symtype_enumerator* enumerators,
                                                 size_t count, symtype_type* type);
/* Both take SYMTYPE_STRUCT or SYMTYPE_UNION. The second completes what the first declared by that name. */
SYMTYPE_EXPORT symtype_status symtype_build_declared(symtype_builder* builder, symtype_kind kind,
                                                     const char* name, symtype_type* type);
SYMTYPE_EXPORT symtype_status symtype_build_record(symtype_builder* builder, symtype_kind kind,
                                                   const char* name, uint64_t size,
                                                   const symtype_member* members, size_t count,
                                                   symtype_type* type);
SYMTYPE_EXPORT symtype_status symtype_build_symbol(symtype_builder* builder, const char* name,
                                                   symtype_type type);

SYMTYPE_EXPORT symtype_status symtype_builder_encode(const symtype_builder* builder,
                                                     const symtype_encode_options* options, void** bytes,
                                                     size_t* size);
SYMTYPE_EXPORT symtype_status symtype_builder_encode_into(const symtype_builder* builder, const char* elf,
                                                          const symtype_encode_options* options);

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
