#!/usr/bin/env python3
"""Run clang-tidy on groups of source files, each group included into one translation unit.

Most of clang-tidy's time goes into the library headers, so a group costs little more than one
file. Files that clash with their group (the same name in two anonymous namespaces) move to
another. Exit status: 0 clean, 1 findings.
"""
import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GROUP_SIZE = 40  # larger groups save little, and leave a processor idle at the end
CONFIG = Path(__file__).resolve().parent.parent / ".clang-tidy"
Flags = tuple[str, ...]


def read_flags(build: Path) -> dict[Path, Flags]:
    """For each compiled file, the flags that change how it parses."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = tuple(
            word for before, word in zip(words, words[1:])
            if word.startswith(("-D", "-U", "-I", "-isystem", "-std=", "-m")) or before == "-isystem")
    return flags


def make_groups(sources: list[Path], known: dict[Path, Flags]) -> list[tuple[list[Path], Flags]]:
    by_flags: dict[Flags, list[Path]] = defaultdict(list)
    for source in sorted(sources):
        # A file outside this configuration, such as a fuzzer, borrows its nearest neighbour's flags.
        nearest = max(known, key=lambda other: len(os.path.commonpath([source, other])))
        by_flags[known[nearest]].append(source)
    groups = []
    for flags, files in by_flags.items():
        # Neighbours share a namespace, so they are the ones that clash. They are dealt out.
        count = -(-len(files) // GROUP_SIZE)
        groups += [(files[first::count], flags) for first in range(count)]
    return sorted(groups, key=lambda group: -len(group[0]))


def run_as_one(command: list[str], files: list[Path], flags: Flags) -> subprocess.CompletedProcess[str]:
    """Run `command` with the unit's name in place of {}."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files)
        unit.flush()
        words = [unit.name if word == "{}" else word for word in command]
        return subprocess.run([*words, *flags, "-ferror-limit=0"], check=False, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def separate(files: list[Path], flags: Flags) -> list[list[Path]]:
    """Split `files` into groups that compile, and single files."""
    if len(files) == 1:
        return [files]
    result = run_as_one(["clang++-19", "-fsyntax-only", "-w", "{}"], files, flags)
    if result.returncode == 0:
        return [files]
    blamed = set(re.findall(r"^(.+?):\d+:\d+: (?:fatal )?error:", result.stdout, re.MULTILINE))
    moved = [file for file in files if str(file) in blamed]
    if len(moved) in (0, len(files)):
        moved = files[len(files) // 2:]
    return separate([file for file in files if file not in moved], flags) + separate(moved, flags)


def lint(group: tuple[list[Path], Flags]) -> bool:
    files, flags = group
    clean = True
    for part in separate(files, flags):
        result = run_as_one(["clang-tidy-19", "--quiet", f"--config-file={CONFIG}", "{}", "--"], part, flags)
        if result.returncode != 0:
            clean = False
            print(result.stdout, end="", flush=True)
    return clean


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder with compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()
    groups = make_groups([source.resolve() for source in args.sources], read_flags(args.build))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(lint, groups))
    print(f"clang-tidy: {len(args.sources)} files in {len(groups)} groups, {clean.count(False)} failed")
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
