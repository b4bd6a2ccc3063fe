"""Finds the programs to compare: ours, built on demand, and the peers from the corpus."""
import argparse
import shlex
import subprocess
from pathlib import Path
from typing import Optional

from devlib import ToolError

ROOT = Path(__file__).resolve().parents[2]
Command = list[str]


def output_of(command: Command) -> str:
    result = subprocess.run(command, check=False, text=True, stdout=subprocess.PIPE)
    if result.returncode != 0:
        raise ToolError(f"exit status {result.returncode} from {shlex.join(command)}")
    return result.stdout.strip()


def corpus(name: str) -> Path:
    return Path(output_of([str(ROOT / "tools/corpus"), name]))


def peer(name: str, item: str = "peers") -> Command:
    """The command inside the corpus's wrapper script: a shell's start-up is not the peer's cost."""
    wrapper = corpus(item) / name
    words = shlex.split(wrapper.read_text().splitlines()[-1])
    if words[0] != "exec" or words[-1] != "$@":
        raise ToolError(f"{wrapper}: not a wrapper that tools/corpus wrote")
    return words[1:-1]


def add_programs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--programs", type=Path, metavar="FOLDER",
                        help="symtype's programs (default: install what is missing, and build them)")


def our_programs(folder: Optional[Path]) -> Path:
    return folder.resolve() if folder else Path(output_of([str(ROOT / "scripts/build"), "--kernel-tools"]))


def btf_encoders(programs: Path) -> dict[str, Command]:
    """The two programs that kbuild can run as $(PAHOLE), the peer first."""
    return {"pahole": peer("pahole"), "symtype": [str(programs / "symtype-pahole")]}
