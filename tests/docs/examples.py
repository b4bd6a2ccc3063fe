"""Runs a page's examples in a folder of its own, among the inputs that inputs.sh makes for it."""
import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from manual import ROOT, Block, Page

HERE = ROOT / "tests/docs"
COMMANDS = ("sh", "console")
TEXTS = ("", "usage")


def shell(script: str, folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=folder, text=True, errors="replace",
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def localised(text: str) -> str:
    """The machine that runs the test may have no BTF."""
    return text.replace("/sys/kernel/btf/vmlinux", "running.btf")


def shows(shown: str, output: str) -> bool:
    """`...` stands for any text, or alone for any lines. Addresses depend on the linker, and may differ."""
    pattern = ""
    for line in shown.splitlines(keepends=True):
        pattern += r"(?:.*\n)*" if line == "...\n" else ".*".join(map(re.escape, line.split("...")))
    return re.fullmatch(re.sub(r"\b0x[0-9a-f]{3,}", "0x[0-9a-f]+", pattern), output) is not None


def run_block(block: Block, folder: Path) -> Iterator[str]:
    text = localised(block.text)
    if block.language == "sh":
        result = shell("set -x\n" + text, folder)
        if result.returncode != 0:
            yield f"{block.place}: exit status {result.returncode}:\n{result.stdout[-2000:]}"
        return
    before, *steps = re.split(r"^\$ ", text, flags=re.M)
    if before:
        yield f"{block.place}: a console block starts with '$ '"
    for step in steps:
        command, _, shown = step.partition("\n")
        result = shell(command, folder)
        # Status 1 is a negative answer, which the page then shows.
        if result.returncode not in ((0, 1) if shown else (0,)) or not shows(shown, result.stdout):
            yield f"{block.place}: {command} exits with {result.returncode}, and prints:\n{result.stdout[:2000]}"


def failed_examples(page: Page, work: Path) -> Iterator[str]:
    name = page.path.stem.lower().replace("-", "_")
    folder = work / name
    folder.mkdir()
    if "```" in page.prose:
        yield f"{page.name}: a fence is indented or not closed"
    commands = []
    users = [path.read_text() for path in [HERE / "inputs.sh", *HERE.glob("data/*")]]
    users += [block.text for block in page.blocks if block.language in COMMANDS]
    for block in page.blocks:
        if block.mark == "needs" or block.language in TEXTS:
            continue
        if block.mark == "if installed" and shutil.which(block.argument) is None:
            print(f"{block.place}: not run, for want of {block.argument}")
        elif block.language in COMMANDS:
            commands.append(block)
        elif block.mark == "file" and any(block.argument in user for user in users):
            (folder / block.argument).write_text(localised(block.text))
        elif block.language == "json":
            json.loads(block.text)
        else:
            yield f"{block.place}: nothing compiles this block; see docs/testing.md"
    result = shell(f"source '{HERE}/inputs.sh'; if declare -F for_{name}; then set -x; for_{name}; fi", folder)
    if result.returncode != 0:
        yield f"{page.name}: for_{name} in inputs.sh failed:\n{result.stdout[-2000:]}"
        return
    for block in commands:
        yield from run_block(block, folder)
