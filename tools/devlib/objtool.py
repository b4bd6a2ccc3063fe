"""What record-objtool kept of a kernel's build, and how to run either tool on it again."""
import os
import struct
from itertools import zip_longest
from pathlib import Path
from typing import Iterator, NamedTuple

from devlib import ToolError
from devlib.programs import Command


class Recording(NamedTuple):
    object: Path
    options: list[str]


class KernelBuild:
    """A folder with build/, a kernel's output tree, and objects/, which record-objtool filled."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.objtool = self.folder / "build/tools/objtool/objtool"
        self.recordings = [Recording(options.with_suffix(".o"), options.read_text().split())
                           for options in sorted((self.folder / "objects").glob("*.args"))]
        if not self.recordings or not self.objtool.exists():
            raise ToolError(f"{folder}: not a work folder of small-kernel")
        os.environ["srctree"] = str((self.folder / "build/source").resolve())  # as kbuild does

    def tools(self, programs: Path) -> dict[str, Command]:
        return {"objtool": [str(self.objtool)], "symtype": [str(programs / "symtype-objtool")]}


class Section(NamedTuple):
    name: str
    header: tuple[int, ...]  # type, flags, link, info, alignment, entry size
    contents: memoryview


SYMTAB, STRTAB, RELA, NOBITS = 2, 3, 4, 8


def string_at(table: bytes, offset: int) -> str:
    return table[offset:table.index(0, offset)].decode(errors="replace")


def read_sections(path: Path) -> list[Section]:
    """Of a little-endian ELF64 file. This shares no code with symtype."""
    image = memoryview(path.read_bytes())
    (table,), (count, names) = struct.unpack_from("<Q", image, 0x28), struct.unpack_from("<HH", image, 0x3c)
    layout = struct.Struct("<IIQQQQIIQQ")
    first = layout.unpack_from(image, table)
    headers = list(layout.iter_unpack(image[table:table + layout.size * (count or first[5])]))
    strings = headers[first[6] if names == 0xffff else names]
    text = bytes(image[strings[4]:strings[4] + strings[5]])
    return [Section(string_at(text, name), (kind, flags, *rest),
                    image[:0] if kind == NOBITS else image[offset:offset + size])
            for name, kind, flags, _, offset, size, *rest in headers[1:]]


def records(section: Section, sections: list[Section]) -> Iterator[object]:
    """A section's content, in a form that does not depend on where its strings are."""
    if section.header[0] == SYMTAB:
        names = bytes(sections[section.header[2] - 1].contents)
        for name, *rest in struct.iter_unpack("<IBBHQQ", section.contents):
            yield string_at(names, name), *rest
    elif section.header[0] == RELA:
        for offset, kind, symbol, addend in struct.iter_unpack("<QIIq", section.contents):
            yield f"at {offset:#x} type {kind} symbol {symbol} + {addend:#x}"
    elif section.header[0] != STRTAB:
        step = section.header[5] or 16
        for offset in range(0, len(section.contents), step):
            yield section.contents[offset:offset + step].hex()


def differences(first: Path, second: Path) -> Iterator[str]:
    """The order of sections, symbols and relocations counts, since it shapes the linked kernel."""
    ours, theirs = read_sections(first), read_sections(second)
    names = [[section.name for section in sections] for sections in (ours, theirs)]
    if names[0] != names[1]:
        shared = len(os.path.commonprefix(names))
        yield f"sections {names[0][shared:]} against {names[1][shared:]}"
    for left, right in zip(ours, theirs):
        if left.name != right.name:
            return
        if left.header != right.header:
            yield f"{left.name}: header {left.header} against {right.header}"
        if left.header[0] != SYMTAB and bytes(left.contents) == bytes(right.contents):
            continue
        for number, pair in enumerate(zip_longest(records(left, ours), records(right, theirs))):
            if pair[0] != pair[1]:
                yield f"{left.name}: record {number}: {pair[0]} against {pair[1]}"
                break
