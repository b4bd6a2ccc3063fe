"""A kernel with DWARF, and the way its own kbuild runs pahole 1.32."""
import argparse
import re
from pathlib import Path
from typing import Optional

from devlib import ToolError
from devlib.programs import Command, corpus

FEATURES = "encode_force,var,float,enum64,decl_tag,type_tag,optimized_func,consistent_func,decl_tag_kfuncs"


def read_version(vmlinux: Path) -> tuple[int, int]:
    # Read in pieces, not mapped: a child's peak memory starts at that of this process.
    with open(vmlinux, "rb") as file:
        data = b""
        while piece := file.read(1 << 20):
            data = data[-64:] + piece
            if match := re.search(rb"Linux version (\d+)\.(\d+)\.", data):
                return int(match[1]), int(match[2])
    raise ToolError(f"{vmlinux}: no Linux version banner")


class Kernel:
    """A corpus item such as linux-new, or a folder that holds vmlinux and modules."""

    def __init__(self, name: str) -> None:
        folder = Path(name).resolve() if (Path(name) / "vmlinux").exists() else corpus(name)
        self.vmlinux = folder / "vmlinux"
        self.module_folder = folder / "debug-modules" if (folder / "debug-modules").exists() else folder
        self.version = read_version(self.vmlinux)
        self.title = f"{name} (Linux {self.version[0]}.{self.version[1]})"
        # Later kernels ask for a detached file, which resolve_btfids then sorts.
        self.encodes_in_place = self.version < (7, 0)

    def modules(self, every: int) -> list[Path]:
        return sorted(self.module_folder.rglob("*.ko"))[::every]

    def pahole_flags(self, jobs: int) -> list[str]:
        """Exact for 6.1, 6.12 and 7.2; a version in between gets an earlier one's flags."""
        if self.version < (6, 12):
            flags = ["--btf_gen_floats", "--skip_encoding_btf_inconsistent_proto", "--btf_gen_optimized"]
        else:
            flags = [f"--btf_features={FEATURES}"]
        if self.version >= (7, 2):
            flags += ["--btf_features=attributes", "--btf_features=layout"]
        return [f"-j{jobs}", *flags, "--lang_exclude=rust"]

    def pahole_arguments(self, elf: Path, jobs: int, base: Optional[Path], output: Optional[Path]) -> Command:
        """Without `output`, these encode in place."""
        return ["-J", *self.pahole_flags(jobs), *(["--btf_base", str(base)] if base else []),
                *([f"--btf_encode_detached={output}"] if output else []), str(elf)]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def add_every_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--every", type=positive, default=1, metavar="N", help="take only every Nth module")
