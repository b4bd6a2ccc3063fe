#!/usr/bin/env python3
"""Check that includes in src/ point one way, in the order of the table of folders in docs/architecture.md."""
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ROOT / "src"


def read_rows() -> dict[str, int]:
    section = (ROOT / "docs/architecture.md").read_text().split("\n## Folders\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?`) \|", section, re.M)
    return {folder: row for row, cell in enumerate(cells) for folder in re.findall(r"\w+", cell)}


def read_includes() -> Iterator[tuple[Path, Path]]:
    for file in sorted([*SOURCES.rglob("*.h"), *SOURCES.rglob("*.cpp")]):
        for name in re.findall(r'^#include "(.*)"', file.read_text(), re.M):
            if (SOURCES / name).exists():
                yield file.relative_to(SOURCES), Path(name)


def faults() -> Iterator[str]:
    rows = read_rows()
    folders = {path.name for path in SOURCES.iterdir() if path.is_dir()}
    if unmatched := folders ^ rows.keys():
        yield f"src/ and docs/architecture.md disagree on these folders: {', '.join(sorted(unmatched))}"
        return
    siblings: dict[Path, set[Path]] = defaultdict(set)
    for user, header in read_includes():
        if user.parts[0] != header.parts[0]:
            if rows[header.parts[0]] >= rows[user.parts[0]]:
                yield f"src/{user} includes {header}, which is not from a row above its own"
        elif not user.is_relative_to(header.parent) and not header.is_relative_to(user.parent):
            siblings[user.parent].add(header.parent)
    try:
        TopologicalSorter(siblings).prepare()
    except CycleError as error:
        yield "these folders include each other: " + " <- ".join(map(str, error.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
