/* A BPF program with each class of CO-RE relocation. */
struct __attribute__((preserve_access_index)) shape___mine {
    struct shape___mine *next;
    unsigned layer : 5;
    union { short width; };
    char name[2][7];
};
enum colour { RED };
extern int measure(void) __attribute__((section(".ksyms")));
struct { int (*type)[2]; int *key; } map __attribute__((section(".maps")));

__attribute__((section("fentry/measure"))) int probe(struct shape___mine *s)
{
    return s->next->width + s->name[1][2] + __builtin_preserve_field_info(s->layer, 2) + measure() +
           __builtin_preserve_type_info(*s, 1) + __builtin_btf_type_id(*s, 1) +
           __builtin_preserve_enum_value(*(enum colour *)RED, 1);
}
