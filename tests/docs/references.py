"""Whatever the manual names must exist: pages, headings, files, commands and options."""
import re
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from manual import ROOT, Page

CALL = re.compile(r"(?<![\w<.:-])(symtype-pahole|symtype-objtool|symtype(?: [a-z]+)?)(?= |$)((?:[^#&;|\n]|\| -|\|\w)*)", re.M)
OPTION = re.compile(r"(?<![\w-])--?[a-zA-Z][\w-]*")
OWN_FILE = re.compile(r"(?<![\w/])(?:src|tests|tools|bench|fuzz|examples|scripts)/[\w./-]*")
LINUX_FILES = ("tools/objtool/", "scripts/Makefile.")


def broken_links(pages: list[Page]) -> Iterator[str]:
    by_path = {page.path: page for page in pages}
    for page in pages:
        for link in page.links():
            name, _, anchor = link.partition("#")
            target = (page.path.parent / name).resolve() if name else page.path
            if not target.exists() or (anchor and anchor not in by_path[target].anchors()):
                yield f"{page.name}: the link to {link} is dead"
    listed = re.findall(r"^\| \[[^]]*\]\(([^)]*)\)", by_path[ROOT / "README.md"].prose, re.M)
    for page in pages:
        if page.name.startswith("docs/") and page.name not in listed:
            yield f"README.md: its table lacks {page.name}"


@cache
def options_of(programs: Path, command: str) -> set[str] | None:
    program, *words = command.split()
    usage = subprocess.run([programs / program, *words, "--help"], capture_output=True, text=True).stdout
    return set(OPTION.findall(usage)) if f"Usage: {command} " in usage else None


def unknown_names(page: Page, programs: Path) -> Iterator[str]:
    """In commands, whether they are run or not, and in code within the prose."""
    code = re.findall(r"`([^`]+)`", page.prose.replace("\n", " "))
    for block in page.blocks:
        if block.language == "console":
            code += re.findall(r"^\$ (.*)", block.text, re.M)
        elif block.language in ("sh", "make", "usage"):
            code.append(re.sub(r"\\?\n +", " ", block.text))
    for text in code:
        for command, arguments in CALL.findall(re.sub(r"\$\(.*?\)", "", text)):
            known = options_of(programs, command)
            if known is None:
                yield f"{page.name}: there is no command {command}"
                continue
            for option in set(OPTION.findall(re.sub(r"(?<= -j)\d+", "", arguments))) - known:
                yield f"{page.name}: {command} has no option {option}"
        for name in OWN_FILE.findall(text):
            if not name.startswith(LINUX_FILES) and not (ROOT / name).exists():
                yield f"{page.name}: there is no file {name}"
