"""Compare many pairs of split BTF files without walking their two bases each time.

The bases are partitioned into bisimilar classes once. For each pair they are then pruned: a named
base type becomes a leaf labelled with its class, unless one of the pair's own types might be
bisimilar to it. Pruning neither joins nor parts any two types, so the verdict is that of the full
comparison.
"""
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Hashable, Optional

from devlib import ToolError
from devlib.btf import Btf, Type, load
from devlib.compare import Findings, compare, finding_lines, side_by_side, verdict

OUTLINE_DEPTH = 3  # reaches the name in `f(const struct s *)`; any depth is correct


def bisimilar_classes(types: list[Type]) -> list[int]:
    """A number for each type, equal exactly for types that no walk along references can tell apart."""
    table: dict[Hashable, int] = {}
    colour = [table.setdefault(t[:3], len(table)) for t in types]
    classes = -1
    while len(table) != classes:
        classes, table, look = len(table), {}, colour.__getitem__
        colour = [table.setdefault((c, *map(look, t.refs)), len(table)) for c, t in zip(colour, types)]
    return colour


def outline(types: list[Type], index: int, depth: int = OUTLINE_DEPTH) -> int:
    """A hash that bisimilar types share. A collision only makes the pruned base larger."""
    kind, name, facts, refs = types[index]
    if name or not depth:
        return hash((kind, name))
    return hash((kind, facts, *[outline(types, r, depth - 1) for r in refs]))


class Base:
    def __init__(self, btf: Btf, classes: list[int]) -> None:
        self.btf = btf
        self.classes = classes
        self.by_outline: dict[int, list[int]] = defaultdict(list)
        for i in range(len(btf.types)):
            self.by_outline[outline(btf.types, i)].append(i)

    def prune(self, split: Btf, outlines: set[int]) -> Btf:
        """`split` on a base that spells out only unnamed types and those with one of the outlines."""
        types, own = split.types, split.own
        rivals = {i for key in outlines for i in self.by_outline.get(key, ())}
        kept: dict[int, Type] = {}
        waiting = [*rivals, *(r for t in own for r in t.refs)]
        while waiting:
            i = waiting.pop()
            if i < split.first and i not in kept:
                t = types[i]
                if t.name and t.kind != "TYPE_TAG" and i not in rivals:
                    t = Type(t.kind, t.name, (*t.facts[:1], "class", self.classes[i]), ())
                kept[i] = t
                waiting += t.refs
        new_id = {old: new for new, old in enumerate([*kept, *range(split.first, len(types))])}.__getitem__
        pruned = [Type(kind, name, facts, tuple(map(new_id, refs)))
                  for kind, name, facts, refs in [*kept.values(), *own]]
        return split._replace(types=pruned, first=len(kept))


class BasePair:
    def __init__(self, a: Btf, b: Btf) -> None:
        classes = bisimilar_classes(side_by_side(a.types, b.types))
        self.a = Base(a, classes[:len(a.types)])
        self.b = Base(b, classes[len(a.types):])

    def compare(self, a: Btf, b: Btf) -> Findings:
        if a.base is not self.a.btf or b.base is not self.b.btf:  # a file brought its own .BTF.base
            return compare(a, b)
        outlines = {outline(x.types, i) for x in (a, b) for i in range(x.first, len(x.types))}
        return compare(self.a.prune(a, outlines), self.b.prune(b, outlines))


@dataclass
class Size:
    types: int = 0
    bytes: int = 0

    def add(self, btf: Btf) -> "Size":
        self.types += len(btf.types) - btf.first
        self.bytes += btf.size
        return self

    def __str__(self) -> str:
        return f"{self.types} types {self.bytes} bytes"


@dataclass
class Outcome:
    files: int
    different: int
    a: Size
    b: Size

    def __str__(self) -> str:
        count = f"DIFFERENT ({self.different} of" if self.different else "EQUIVALENT (all"
        return f"{count} {self.files} files): A {self.a}, B {self.b}"


def files_under(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


Excuse = Callable[[Path, Findings, Btf, Btf], Findings]


def compare_folders(a: Path, b: Path, bases: Optional[tuple[Btf, Btf]], examples: int,
                    excuse: Optional[Excuse] = None) -> Outcome:
    """Compare the files that have the same path under both folders, and print the differences.

    `excuse` is given each pair that differs, and returns the findings that still count.
    """
    in_a, in_b = files_under(a), files_under(b)
    outcome = Outcome(len(in_a | in_b), 0, Size(), Size())
    if not outcome.files:
        raise ToolError(f"no files in {a} or {b}")
    compare_pair = BasePair(*bases).compare if bases else compare
    base_a, base_b = bases or (None, None)
    for name in sorted(in_a | in_b):
        if name not in in_a or name not in in_b:
            outcome.different += 1
            print(f"{name}: DIFFERENT (only in {'A' if name in in_a else 'B'})")
            continue
        btf_a, btf_b = load(a / name, base_a), load(b / name, base_b)
        outcome.a.add(btf_a)
        outcome.b.add(btf_b)
        found = compare_pair(btf_a, btf_b)
        if found and excuse:
            found = excuse(name, found, btf_a, btf_b)
        if found:
            outcome.different += 1
            print(f"{name}: {verdict(found)}", *finding_lines(found, examples), sep="\n    ")
    return outcome
