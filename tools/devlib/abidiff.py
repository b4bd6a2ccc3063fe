"""The pairs of library versions in the corpus, and how each program is asked to compare them."""
import shutil
from pathlib import Path

from devlib.programs import Command, corpus, peer

LIBRARIES = ["libc", "libstdc++", "libopcodes", "libkrb5", "libm", "liblua5"]
# abidiff's exit status for an incompatible change, which every pair has.
INCOMPATIBLE = 12
# It does not finish on some libraries, and the newer of each pair is whatever Debian unstable holds.
SECONDS_ALLOWED = 60


def files_of(library: str) -> list[Path]:
    return [corpus("library-pairs") / side / f"{library}.so" for side in ("old", "new")]


def abidiff_command(library: str) -> Command:
    old, new = files_of(library)
    roots = [word for option, file in (("--d1", old), ("--d2", new))
             for folder in ("debug", "debug/.dwz/x86_64-linux-gnu") for word in (option, str(file.parent / folder))]
    return [shutil.which("timeout") or "timeout", str(SECONDS_ALLOWED), *peer("abidiff"), "--leaf-changes-only",
            "--no-show-locs", *roots, str(old), str(new)]


def symtype_command(programs: Path, library: str) -> Command:
    files = files_of(library)
    return [str(programs / "symtype"), "diff", *map(str, files),
            *(f"--debug-dir={file.parent / 'debug'}" for file in files)]
