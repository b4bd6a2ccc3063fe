// Shows what the real libctf makes of a file, in lines of tab-separated fields. It shares no code with
// symtype.
//
// usage: libctf_probe [-r] MODE FILE        -r reverses array dimensions, to undo gcc 12's order
//   symbols   each defined ELF symbol: name, ELF size, then (looked up by index) dict and TYPE
//   entries   each entry of each dict: name, section, dict, TYPE
//   names     the same without TYPE, which for a kernel would take gigabytes
//   types     each type of each dict: dict, "root" or "hidden", spelling
//   time      CPU nanoseconds to open the file and look up all defined symbols, for one warm look-up by name,
//             and to open it and look up every index, those of undefined symbols too
//
// TYPE is a size, a spelling, and the sizes that the tags behind its pointers resolve to. A spelling has
// qualifiers, pointers and arrays after what they apply to, and spells structs out unless behind a pointer.
#include <ctf-api.h>
#include <elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_DIMENSIONS = 32, WARM_PASSES = 200 };

struct speller {
    ctf_dict_t* dict;
    bool reversed;
    FILE* tags;  // null inside a struct
};

static void check(bool ok, const char* what, int error) {
    if (ok) return;
    fprintf(stderr, "libctf_probe: %s: %s\n", what, ctf_errmsg(error));
    exit(1);
}

static void spell(struct speller s, ctf_id_t id, bool by_tag);

static void spell_tagged(struct speller s, ctf_id_t id, bool by_tag) {
    const int kind = ctf_type_kind_forwarded(s.dict, id);
    const char* keyword = kind == CTF_K_STRUCT ? "struct" : kind == CTF_K_UNION ? "union" : "enum";
    const char* name = ctf_type_name_raw(s.dict, id);
    const bool forward = ctf_type_kind(s.dict, id) == CTF_K_FORWARD;
    printf("%s%s%s", keyword, *name ? " " : "", name);
    if (*name && (by_tag || forward)) {
        char full[512];
        snprintf(full, sizeof full, "%s %s", keyword, name);
        const ctf_id_t resolved = forward ? ctf_lookup_by_name(s.dict, full) : id;
        if (s.tags && resolved != CTF_ERR && ctf_type_kind(s.dict, resolved) != CTF_K_FORWARD)
            fprintf(s.tags, "%s=%zd ", name, ctf_type_size(s.dict, resolved));
        return;
    }
    s.tags = NULL;
    printf(" %zd {", ctf_type_size(s.dict, id));
    ctf_next_t* next = NULL;
    const char* separator = "";
    if (kind == CTF_K_ENUM) {
        for (int value = 0; (name = ctf_enum_next(s.dict, id, &next, &value)); separator = ", ")
            printf("%s%s=%d", separator, name, value);
    } else {
        ctf_id_t type = 0;
        for (ssize_t at = 0; (at = ctf_member_next(s.dict, id, &next, &name, &type, 0)) >= 0;
             separator = ", ") {
            printf("%s%s@%zd: ", separator, name, at);
            spell(s, type, false);
        }
    }
    printf("}");
}

static void spell_array(struct speller s, ctf_id_t id) {
    unsigned counts[MAX_DIMENSIONS];
    int rank = 0;
    for (ctf_arinfo_t array; rank < MAX_DIMENSIONS && id != 0 && ctf_type_kind(s.dict, id) == CTF_K_ARRAY;
         id = array.ctr_contents) {
        ctf_array_info(s.dict, id, &array);
        counts[rank++] = array.ctr_nelems;
    }
    spell(s, id, false);
    for (int i = 0; i < rank; ++i) printf("[%u]", counts[s.reversed ? rank - 1 - i : i]);
}

static void spell_function(struct speller s, ctf_id_t id, bool by_tag) {
    ctf_funcinfo_t info;
    ctf_func_type_info(s.dict, id, &info);
    ctf_id_t* arguments = calloc(info.ctc_argc + 1, sizeof *arguments);
    ctf_func_type_args(s.dict, id, info.ctc_argc, arguments);
    printf("(");
    for (unsigned i = 0; i < info.ctc_argc; ++i) {
        printf("%s", i > 0 ? ", " : "");
        spell(s, arguments[i], by_tag);
    }
    printf("%s) -> ", info.ctc_flags & CTF_FUNC_VARARG ? ", ..." : "");
    spell(s, info.ctc_return, by_tag);
    free(arguments);
}

static void spell(struct speller s, ctf_id_t id, bool by_tag) {
    const int kind = id == 0 ? CTF_K_UNKNOWN : ctf_type_kind(s.dict, id);
    const ctf_id_t target = kind == CTF_K_UNKNOWN ? CTF_ERR : ctf_type_reference(s.dict, id);
    ctf_encoding_t encoding;
    if (target != CTF_ERR && (kind == CTF_K_INTEGER || kind == CTF_K_ENUM || kind == CTF_K_TYPEDEF) &&
        !*ctf_type_name_raw(s.dict, id)) {
        // libctf gives a slice the kind of its base.
        ctf_type_encoding(s.dict, id, &encoding);
        spell(s, target, by_tag);
        printf(":%u", encoding.cte_bits);
    } else if (kind == CTF_K_INTEGER || kind == CTF_K_FLOAT) {
        printf("%s", ctf_type_name_raw(s.dict, id));
    } else if (kind == CTF_K_STRUCT || kind == CTF_K_UNION || kind == CTF_K_ENUM || kind == CTF_K_FORWARD) {
        spell_tagged(s, id, by_tag);
    } else if (kind == CTF_K_ARRAY) {
        spell_array(s, id);
    } else if (kind == CTF_K_FUNCTION) {
        spell_function(s, id, by_tag);
    } else if (kind == CTF_K_TYPEDEF) {
        printf("%s=", ctf_type_name_raw(s.dict, id));
        spell(s, target, by_tag);
    } else if (kind == CTF_K_UNKNOWN) {
        printf("?");
    } else {
        check(target != CTF_ERR, "a type", ctf_errno(s.dict));
        spell(s, target, by_tag || kind == CTF_K_POINTER);
        printf("%s", kind == CTF_K_POINTER    ? "*"
                     : kind == CTF_K_CONST    ? " const"
                     : kind == CTF_K_VOLATILE ? " volatile"
                                              : " restrict");
    }
}

static const char* name_of(ctf_dict_t* dict) {
    return ctf_parent_name(dict) && ctf_cuname(dict) ? ctf_cuname(dict) : "parent";
}

static void print_type(ctf_dict_t* dict, ctf_id_t id, bool reversed) {
    char* tags = NULL;
    size_t length = 0;
    const struct speller s = {dict, reversed, open_memstream(&tags, &length)};
    printf("%s\t%zd\t", name_of(dict), ctf_type_size(dict, id));
    spell(s, id, false);
    fclose(s.tags);
    printf("\t%s\n", tags);
    free(tags);
}

static void print_dicts(ctf_archive_t* archive, const char* mode, bool reversed) {
    const bool types = strcmp(mode, "types") == 0;
    ctf_next_t* dicts = NULL;
    int error = 0;
    const char* name = NULL;
    for (ctf_dict_t* dict = NULL; (dict = ctf_archive_next(archive, &dicts, &name, 0, &error));
         ctf_dict_close(dict)) {
        ctf_next_t* next = NULL;
        int root = 0;
        for (ctf_id_t id = 0; types && (id = ctf_type_next(dict, &next, &root, 1)) != CTF_ERR;) {
            printf("%s\t%s\t", name_of(dict), root ? "root" : "hidden");
            spell((struct speller){dict, reversed, NULL}, id, false);
            printf("\n");
        }
        for (int section = 0; !types && section < 3; ++section) {
            static const char* const kSections[] = {"data", "function", "variable"};
            for (ctf_id_t id = 0;
                 (id = section == 2 ? ctf_variable_next(dict, &next, &name)
                                    : ctf_symbol_next(dict, &next, &name, section)) != CTF_ERR;) {
                printf("%s\t%s\t", name, kSections[section]);
                if (strcmp(mode, "names") != 0) {
                    print_type(dict, id, reversed);
                } else {
                    check(ctf_type_kind(dict, id) >= 0, name, ctf_errno(dict));
                    printf("%s\n", name_of(dict));
                }
            }
            next = NULL;
        }
    }
    check(error == ECTF_NEXT_END, "a dict", error);
}

struct symbol {
    unsigned long index;
    const char* name;
    unsigned long size;
};

/// The defined functions and data of a file of the host's byte order. A null name ends them.
static struct symbol* read_symbols(ctf_archive_t* archive) {
    ctf_next_t* next = NULL;
    int error = 0;
    ctf_dict_t* dict = ctf_archive_next(archive, &next, NULL, 0, &error);
    check(dict != NULL, "the first dict", error);
    const ctf_sect_t table = ctf_getsymsect(dict);
    const char* names = ctf_getstrsect(dict).cts_data;
    const size_t count = table.cts_data ? table.cts_size / table.cts_entsize : 0;
    struct symbol* symbols = calloc(count + 1, sizeof *symbols);
    for (size_t index = 0, used = 0; index < count; ++index) {
        Elf64_Sym symbol;
        if (table.cts_entsize == sizeof symbol) {
            symbol = ((const Elf64_Sym*)table.cts_data)[index];
        } else {
            const Elf32_Sym narrow = ((const Elf32_Sym*)table.cts_data)[index];
            symbol = (Elf64_Sym){narrow.st_name, narrow.st_info, 0, narrow.st_shndx, 0, narrow.st_size};
        }
        const int type = ELF64_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
            (type == STT_FUNC || type == STT_OBJECT))
            symbols[used++] = (struct symbol){index, names + symbol.st_name, symbol.st_size};
    }
    ctf_next_destroy(next);
    return symbols;
}

static ctf_archive_t* open_file(const char* path) {
    int error = 0;
    ctf_archive_t* archive = ctf_open(path, NULL, &error);
    check(archive != NULL, path, error);
    return archive;
}

static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void time_lookups(const char* path, const struct symbol* symbols) {
    size_t count = 0;
    size_t typed = 0;
    const double start = cpu_nanoseconds();
    ctf_archive_t* archive = open_file(path);
    for (; symbols[count].name; ++count) {
        ctf_dict_t* dict = ctf_arc_lookup_symbol(archive, symbols[count].index, NULL, NULL);
        typed += dict != NULL;
        ctf_dict_close(dict);
    }
    const double cold = cpu_nanoseconds() - start;
    double warm_start = 0;
    for (int pass = 0; pass <= WARM_PASSES; ++pass) {
        if (pass == 1) warm_start = cpu_nanoseconds();
        for (size_t i = 0; i < count; ++i)
            ctf_dict_close(ctf_arc_lookup_symbol_name(archive, symbols[i].name, NULL, NULL));
    }
    const double warm_end = cpu_nanoseconds();
    archive = open_file(path);
    for (unsigned long index = 0; count > 0 && index <= symbols[count - 1].index; ++index)
        ctf_dict_close(ctf_arc_lookup_symbol(archive, index, NULL, NULL));
    printf("%zu\t%.0f\t%.1f\t%.0f\n", typed, cold, (warm_end - warm_start) / WARM_PASSES / (double)count,
           cpu_nanoseconds() - warm_end);
}

int main(int argc, char** argv) {
    const bool reversed = argc > 1 && strcmp(argv[1], "-r") == 0;
    if (argc != 3 + reversed) {
        fprintf(stderr, "usage: libctf_probe [-r] (symbols | entries | names | types | time) FILE\n");
        return 2;
    }
    const char* mode = argv[argc - 2];
    ctf_archive_t* archive = open_file(argv[argc - 1]);
    if (strcmp(mode, "time") == 0) {
        time_lookups(argv[argc - 1], read_symbols(archive));
    } else if (strcmp(mode, "symbols") == 0) {
        for (const struct symbol* symbol = read_symbols(archive); symbol->name; ++symbol) {
            ctf_id_t id = 0;
            ctf_dict_t* dict = ctf_arc_lookup_symbol(archive, symbol->index, &id, NULL);
            printf("%s\t%lu\t%s", symbol->name, symbol->size, dict ? "" : "\t\t\t\n");
            if (dict) print_type(dict, id, reversed);
        }
    } else {
        print_dicts(archive, mode, reversed);
    }
    return 0;
}
