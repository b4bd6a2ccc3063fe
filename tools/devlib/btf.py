"""A BTF reader that shares no code with symtype, so that it can judge symtype's output."""
import mmap
import struct
from pathlib import Path
from typing import Any, NamedTuple, Optional

from devlib import ToolError

KINDS = ("VOID INT PTR ARRAY STRUCT UNION ENUM FWD TYPEDEF VOLATILE CONST RESTRICT FUNC "
         "FUNC_PROTO VAR DATASEC FLOAT DECL_TAG TYPE_TAG ENUM64").split()
# 32-bit words after the common record: (fixed, per vlen element).
TAIL = {"INT": (1, 0), "ARRAY": (3, 0), "STRUCT": (0, 3), "UNION": (0, 3), "ENUM": (0, 2),
        "FUNC_PROTO": (0, 2), "VAR": (1, 0), "DATASEC": (0, 3), "DECL_TAG": (1, 0), "ENUM64": (0, 3)}
REFERRING = set("PTR TYPEDEF VOLATILE CONST RESTRICT FUNC VAR DECL_TAG TYPE_TAG".split())


class Type(NamedTuple):
    kind: str
    name: str
    facts: tuple[Any, ...]  # all else but references; starts with the member names, if it has members
    refs: tuple[int, ...]


class Btf(NamedTuple):
    types: list[Type]  # indexed by id, base included
    first: int  # first id that is not the base's
    strings: str
    layout: bytes
    size: int
    base: Any  # Optional[Btf], which mypy 1.0 cannot express in a NamedTuple

    @property
    def own(self) -> list[Type]:
        return self.types[self.first:]


def elf_section(image: mmap.mmap, wanted: bytes) -> Optional[bytes]:
    order, wide = "<" if image[5] == 1 else ">", image[4] == 2
    table, step, count, names = struct.unpack_from(
        order + ("40xQ10xHHH" if wide else "32xI10xHHH"), image)
    entry = struct.Struct(order + ("II16xQQI" if wide else "II8xIII"))
    zero = entry.unpack_from(image, table)  # holds the counts that overflow 16 bits
    headers = [entry.unpack_from(image, table + i * step) for i in range(count or zero[3])]
    names_at = headers[zero[4] if names == 0xFFFF else names][2]
    for name, kind, offset, size, _ in headers:
        if kind != 8 and image[names_at + name:names_at + name + len(wanted) + 1] == wanted + b"\0":
            return image[offset:offset + size]
    return None


def parse(data: bytes, base: Optional[Btf]) -> Btf:
    order = {b"\x9f\xeb\x01": "<", b"\xeb\x9f\x01": ">"}.get(data[:3])
    if order is None:
        raise ValueError("no version 1 BTF found")
    start, type_off, type_len, str_off, str_len = struct.unpack_from(order + "5I", data, 4)
    lay_off, lay_len = struct.unpack_from(order + "2I", data, 24) if start >= 32 else (0, 0)
    end = start + max(type_off + type_len, str_off + str_len, lay_off + lay_len)
    if start < 24 or end > len(data) or type_len % 4:
        raise ValueError("header does not match the data")
    layout = data[start + lay_off:start + lay_off + lay_len] or (base.layout if base else b"")
    strings = (base.strings if base else "") + data[start + str_off:][:str_len].decode("latin-1")
    if not strings.startswith("\0"):
        raise ValueError("looks like split BTF: give --base")
    words = struct.unpack_from(f"{order}{type_len // 4}I", data, start + type_off)
    types = list(base.types) if base else [Type("VOID", "void", (), ())]
    first, at = len(types), 0

    def text(offset: int) -> str:
        end = strings.find("\0", offset)
        if end < 0:
            raise ValueError(f"type {len(types)}: bad string offset (split BTF needs --base)")
        return strings[offset:end]

    while at < len(words):
        name, info, value = words[at:at + 3]
        number, vlen, flag = info >> 24 & 0x7F, info & 0xFFFFFF, info >> 31
        if 0 < number < len(KINDS):
            kind = KINDS[number]
            fixed, each = TAIL.get(kind, (0, 0))
        elif number and (sizes := layout[4 * number:4 * number + 2]) and not (sizes[0] | sizes[1]) % 4:
            kind, fixed, each = f"KIND_{number}", sizes[0] // 4, sizes[1] // 4
        else:
            raise ValueError(f"type {len(types)}: kind {number} is unknown and has no usable layout")
        tail = words[at + 3:at + 3 + fixed + each * vlen]
        at += 3 + fixed + each * vlen
        facts: tuple[Any, ...]
        refs: tuple[int, ...]
        if kind in REFERRING:
            facts, refs = (flag, vlen, tail), (value,)
        elif kind == "FUNC_PROTO":
            facts, refs = (tuple(map(text, tail[::2])),), (value, *tail[1::2])
        elif kind in ("STRUCT", "UNION"):
            places = tuple((o & 0xFFFFFF, o >> 24) if flag else (o, 0) for o in tail[2::3])
            facts, refs = (tuple(map(text, tail[::3])), value, places), tail[1::3]
        elif kind in ("ENUM", "ENUM64"):
            names = tuple(map(text, tail[::each]))
            facts, refs = (names, value, flag, tail[1::each], tail[each - 1::each]), ()
        elif kind == "ARRAY":
            facts, refs = tail[2:], tail[:2]
        elif kind == "DATASEC":
            facts, refs = (value, tail[1::3], tail[2::3]), tail[::3]
        else:
            facts, refs = (flag, vlen, value, tail), ()
        types.append(Type(kind, text(name), facts, refs))
    if at != len(words) or any(t.refs and max(t.refs) >= len(types) for t in types[first:]):
        raise ValueError("truncated type or dangling type id (split BTF needs --base)")
    return Btf(types, first, strings, layout, len(data), base)


def btf_size(path: Path) -> int:
    """The size of a raw BTF file or of an ELF's .BTF, or 0 if there is none."""
    if not path.exists() or not path.stat().st_size:
        return 0
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
        return len(elf_section(image, b".BTF") or b"") if image[:4] == b"\x7fELF" else len(image)


def load(path: Path, base: Optional[Btf] = None) -> Btf:
    """Read raw BTF or an ELF's .BTF. An ELF's own .BTF.base takes the place of `base`."""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
            if image[:4] != b"\x7fELF":
                return parse(image[:], base)
            distilled = elf_section(image, b".BTF.base")
            return parse(elf_section(image, b".BTF") or b"", parse(distilled, None) if distilled else base)
    except (OSError, ValueError, IndexError, OverflowError, struct.error) as error:
        raise ToolError(f"{path}: {error}") from error


def describe(types: list[Type], index: int, depth: int = 5) -> str:
    """The type's name, or a short spelling of a type that has none of its own."""
    kind, name, facts, refs = types[index]
    if (name and kind not in ("DECL_TAG", "TYPE_TAG")) or not depth:
        return name or "..."
    if kind in ("STRUCT", "UNION", "ENUM", "ENUM64"):
        return "{" + ",".join(facts[0][:2]) + "}"
    inner = describe(types, refs[0], depth - 1) if refs else "?"
    if kind == "FUNC_PROTO":
        return f"{inner}({','.join(facts[0][:3])})"
    if kind == "ARRAY":
        return f"{inner}[{facts[0]}]"
    return inner + ("*" if kind == "PTR" else f"@{name or kind.lower()}")
