"""Proves a C header's layouts: C that asserts what BTF says of each struct, read without symtype."""
import subprocess
from collections import Counter
from pathlib import Path
from typing import Iterator

from devlib.btf import Btf, Type

QUALIFIERS = ("CONST", "VOLATILE", "RESTRICT", "TYPE_TAG")

# C has no constant for a bit-field's place. So it must read 0 when all other bits are set, and 1 in each of
# its own when only they are.
BIT_FIELD_CHECK = r"""
static unsigned char bytes[1 << 24] __attribute__((aligned(64)));
static int failures;
static void fill(unsigned long from, unsigned long bits, int others) {
    unsigned long start = from / 8 < 16 ? 0 : from / 8 - 16;
    __builtin_memset(bytes + start, others, 64);
    for (; bits--; ++from) bytes[from / 8] ^= 1 << from % 8;
}
#define BITS(type, member, from, bits) \
    fill(from, bits, 0xff); \
    if (((type *)bytes)->member != 0) failures += __builtin_printf("%s: %s is misplaced\n", #type, #member); \
    fill(from, bits, 0); \
    if (~(unsigned long long)((type *)bytes)->member << (64 - bits)) \
        failures += __builtin_printf("%s: %s is too narrow\n", #type, #member);
"""


def behind(types: list[Type], index: int, kinds: tuple[str, ...]) -> Type:
    while types[index].kind in kinds:
        index = types[index].refs[0]
    return types[index]


def members(types: list[Type], record: Type, prefix: str = "",
            start: int = 0) -> Iterator[tuple[str, int, int]]:
    """Each member's path, bit offset and bit-field width, also within structs that have no name."""
    names, _, places = record.facts
    for name, (offset, width), index in zip(names, places, record.refs):
        if name:
            yield prefix + name, start + offset, width
        inner = behind(types, index, QUALIFIERS if name else (*QUALIFIERS, "TYPEDEF"))
        if inner.kind in ("STRUCT", "UNION") and not (name and inner.name):
            yield from members(types, inner, f"{prefix}{name}." if name else prefix, start + offset)


def records(types: list[Type]) -> Iterator[tuple[str, Type]]:
    """Every struct and union that C can name. Namesakes are numbered in order of id."""
    seen: Counter[tuple[bool, str]] = Counter()
    for t in types:
        if not t.name or t.kind not in ("STRUCT", "UNION", "ENUM", "ENUM64", "TYPEDEF"):
            continue
        if "ENUM" in t.kind and not t.facts[0]:  # only declared
            continue
        key = (t.kind == "TYPEDEF", t.name)
        seen[key] += 1
        name = t.name if seen[key] == 1 else f"{t.name}___{seen[key]}"
        if t.kind in ("STRUCT", "UNION"):
            yield f"{t.kind.lower()} {name}", t
        elif t.kind == "TYPEDEF":
            target = behind(types, t.refs[0], QUALIFIERS)
            if target.kind in ("STRUCT", "UNION") and not target.name:
                yield name, target


def prove(btf: Btf, header: Path) -> str:
    """Compiles the assertions with clang for BPF and with gcc, and runs the checks of bit-fields."""
    asserts, bit_fields, count = [f'#include "{header.name}"'], [], 0
    for name, record in records(btf.types):
        count += 1
        asserts.append(f'_Static_assert(sizeof({name}) == {record.facts[1]}, "");')
        for path, offset, width in members(btf.types, record):
            if not width:
                asserts.append(f'_Static_assert(__builtin_offsetof({name}, {path}) == {offset // 8}, "");')
            elif width <= 64:
                bit_fields.append(f"BITS({name}, {path}, {offset}, {width})")
    source, program = header.with_name("assertions.c"), header.with_name("assertions")
    source.write_text("\n".join([*asserts, "#ifndef __bpf__", BIT_FIELD_CHECK, "int main(void) {",
                                 *bit_fields, "return failures != 0; }", "#endif", ""]))
    subprocess.run(["clang-19", "--target=bpf", "-Wall", "-Werror", "-fsyntax-only", source], check=True)
    subprocess.run(["gcc", "-Wno-attributes", "-Werror", "-o", program, source], check=True)
    subprocess.run([program], check=True)
    return f"{count} sizes, {len(asserts) - 1 - count} offsets and {len(bit_fields)} bit-fields"
