"""Structural comparison of two BTF graphs."""
from collections import defaultdict
from typing import Hashable

from devlib.btf import Btf, Type, describe

COLUMNS = ("only-A", "only-B", "differs", "rewired")
Findings = dict[tuple[str, str], list[str]]  # (kind, column) -> names


def side_by_side(a: list[Type], b: list[Type]) -> list[Type]:
    """One graph that holds both, with the ids of `b` moved past those of `a`."""
    split = len(a)
    return a + [Type(kind, name, facts, tuple([r + split for r in refs])) for kind, name, facts, refs in b]


def compare(a: Btf, b: Btf) -> Findings:
    """Empty exactly when each side's own types all have a bisimilar type on the other side."""
    split = len(a.types)
    types = side_by_side(a.types, b.types)
    # Unnamed types are folded into their users, children first. One on a nameless cycle is cut too.
    ready = [bool(t.name) and t.kind != "TYPE_TAG" for t in types]
    waiting, folded = [i for i, r in enumerate(ready) if not r], []
    while batch := [i for i in waiting if all(map(ready.__getitem__, types[i].refs))]:
        for i in batch:
            ready[i] = True
        folded += batch
        waiting = [i for i in waiting if not ready[i]]
    cut = sorted(set(range(len(types))).difference(folded))
    table: dict[Hashable, int] = {}
    stub = [0] * len(types)  # what a reference says when cut; negative, so never a colour
    for i in cut:
        kind, name, facts, _ = types[i]
        space = ("UNION" if facts[0] else "STRUCT") if kind == "FWD" else kind.removesuffix("64")
        stub[i] = ~table.setdefault((space, name), len(table))
    colour = [table.setdefault(t[:3], len(table)) for t in types]
    seen, work, refs = stub[:], folded + cut, [t.refs for t in types]
    keys: list[Hashable] = []
    blamed: set[Hashable] = set()
    frozen: set[int] = set()
    found: Findings = defaultdict(list)
    classes = -1
    while True:
        table, look = {}, seen.__getitem__
        for i in work:
            colour[i] = table.setdefault((colour[i], *map(look, refs[i])), len(table))
            if not stub[i]:
                seen[i] = colour[i]
        first_round = not keys
        keys = keys or [(t.kind, colour[i] if not stub[i] else describe(types, i) if t.kind == "DECL_TAG"
                         else t.name) for i, t in enumerate(types)]
        for column, own, other in (("only-A", range(a.first, split), slice(split, None)),
                                   ("only-B", range(split + b.first, len(types)), slice(split))):
            colours, names = set(colour[other]), set(keys[other] if first_round else ())
            for i in [i for i in own if colour[i] not in colours]:
                frozen.add(stub[i])  # keep the difference from spreading to this name's users
                if keys[i] not in blamed:
                    blamed.add(keys[i])
                    where = "rewired" if not first_round else "differs" if keys[i] in names else column
                    found[types[i].kind, where].append(describe(types, i))
        if len(table) == classes:
            return found
        classes = len(table)
        for i in cut:
            seen[i] = stub[i] if stub[i] in frozen else colour[i]


def finding_lines(found: Findings, examples: int) -> list[str]:
    lines = []
    for (kind, column), names in sorted(found.items()):
        shown = sorted(names)[:examples] + ["..."] * (len(names) > examples)
        lines.append(f"{kind} {column} ({len(names)}): {'  '.join(shown)}")
    return lines


def verdict(found: Findings) -> str:
    totals = ", ".join(f"{sum(len(v) for k, v in found.items() if k[1] == c)} {c}" for c in COLUMNS)
    return f"DIFFERENT ({totals})" if found else "EQUIVALENT"
