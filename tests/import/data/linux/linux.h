/* As much of Linux as binding a module depends on. */
#include <symtype/import.h>

#define IN(name) __attribute__((used, section(name)))
#define DECLARE_PER_CPU_SECTION(type, name, part) extern __attribute__((section(".data..percpu" part))) type name
#define DECLARE_PER_CPU(type, name) DECLARE_PER_CPU_SECTION(type, name, "")

/* The checksum is the length of the name. */
#define EXPORT_IN(name, space)                                                                            \
    asm(".pushsection __ksymtab_strings, \"a\"\n"                                                         \
        "__kstrtab_" #name ": .asciz \"" #name "\"\n"                                                     \
        "__kstrtabns_" #name ": .asciz \"" space "\"\n"                                                   \
        ".section __ksymtab_gpl, \"a\"\n"                                                                 \
        "__ksymtab_" #name ": .long " #name " - ., __kstrtab_" #name " - ., __kstrtabns_" #name " - .\n" \
        ".section __kcrctab_gpl, \"a\"\n"                                                                 \
        ".long __kstrtabns_" #name " - __kstrtab_" #name " - 1\n"                                         \
        ".popsection")
#define EXPORT(name) EXPORT_IN(name, "")
#define SEAL(name) asm(".pushsection .ibt_endbr_seal, \"a\"\n.long " #name " - .\n.popsection")

enum mod_mem_type { MOD_TEXT, MOD_DATA, MOD_RODATA, MOD_MEM_NUM_TYPES };
#ifndef BEFORE_6_4
struct module_memory { void* base; unsigned size; };
#endif
struct module {
    int state;
    int references;
    char name[56];
    int (*init)(void);
#ifdef BEFORE_6_4
    struct { void* base; unsigned size; } core_layout;
#define RODATA core_layout
#else
    struct module_memory mem[MOD_MEM_NUM_TYPES];
#define RODATA mem[MOD_RODATA]
#endif
    void (*exit)(void);
#ifdef OTHER_CONFIGURATION
    long more;
#endif
};

#ifndef RELEASE
#define RELEASE "6.12.0"
#endif
#ifndef LICENCE
#define LICENCE "GPL"
#endif
#ifndef DEPENDS
#define DEPENDS ""
#endif

#ifdef MODULE
IN(".gnu.linkonce.this_module") static struct module this_module = {.name = MODULE};
IN(".modinfo") static const char info[] =
    "license=" LICENCE "\0depends=" DEPENDS "\0name=" MODULE "\0vermagic=" RELEASE " SMP ";
#ifdef VERSIONS
IN("__versions") static const struct { unsigned long crc; char name[56]; } versions[] = {VERSIONS};
#endif
#ifdef EXTENDED_VERSIONS
IN("__version_ext_crcs") static const unsigned crcs[] = {13};
IN("__version_ext_names") static const char names[] = "module_layout\0";
#endif
#endif
