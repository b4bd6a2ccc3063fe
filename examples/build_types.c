/*
 * Describes code that no compiler saw, as a JIT compiler or an assembly file would need to, and writes the
 * BTF or CTF of it to standard output:
 *
 *     struct node { struct node* next; int value; };
 *     int list_sum(struct node* first);
 *
 *     build_types btf >list.btf
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <symtype/symtype.h>

static void check(symtype_status status) {
    if (status == SYMTYPE_OK) return;
    fprintf(stderr, "%s\n", symtype_error());
    exit(2);
}

static void describe_list(symtype_builder* builder) {
    symtype_type integer, node, pointer, prototype;
    check(symtype_build_scalar(builder, "int", 4, SYMTYPE_AS_SIGNED, &integer));
    /* A struct that points to itself is declared first. */
    check(symtype_build_declared(builder, SYMTYPE_STRUCT, "node", &node));
    check(symtype_build_derived(builder, SYMTYPE_POINTER, node, &pointer));
    const symtype_member fields[] = {{"next", pointer, 0, 0}, {"value", integer, 64, 0}};
    check(symtype_build_record(builder, SYMTYPE_STRUCT, "node", 16, fields, 2, &node));

    const symtype_member parameter = {"first", pointer, 0, 0};
    check(symtype_build_prototype(builder, integer, &parameter, 1, false, &prototype));
    check(symtype_build_symbol(builder, "list_sum", prototype));
}

int main(int argc, char** argv) {
    if (argc != 2 || (strcmp(argv[1], "btf") != 0 && strcmp(argv[1], "ctf") != 0)) {
        fputs("usage: build_types btf|ctf >FILE\n", stderr);
        return 2;
    }
    const symtype_encode_options options = {.format =
                                                strcmp(argv[1], "ctf") == 0 ? SYMTYPE_CTF : SYMTYPE_BTF};
    symtype_builder* builder;
    void* bytes;
    size_t size;
    check(symtype_builder_new(8, SYMTYPE_NATIVE_ENDIAN, &builder));
    describe_list(builder);
    check(symtype_builder_encode(builder, &options, &bytes, &size));
    const bool written = fwrite(bytes, 1, size, stdout) == size && fflush(stdout) == 0;
    if (!written) perror("standard output");
    symtype_free(bytes);
    symtype_builder_free(builder);
    return written ? 0 : 2;
}
