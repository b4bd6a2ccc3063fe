"""One timed run of a BTF encoder, the way kbuild starts it."""
import os
import shutil
from pathlib import Path
from typing import Optional

from devlib import ToolError
from devlib.btf import btf_size
from devlib.kernel import Kernel
from devlib.programs import Command, output_of
from measure import Cost, measure, warm_memory

# pahole adds a section by running this, and kbuild sets it to its own objcopy.
os.environ.setdefault("LLVM_OBJCOPY", "objcopy")


def measure_encoding(command: Command, result: Path) -> Cost:
    """pahole exits 0 when it gives up, so a run counts only if it leaves BTF in `result`."""
    cost = measure(command)
    size = btf_size(result)
    if not size:
        raise ToolError(f"no BTF from {' '.join(command)}")
    return cost._replace(output_bytes=size)


def case_name(in_place: bool, jobs: int) -> str:
    return f"{'in place' if in_place else 'detached'} -j{jobs}"


def without_btf(elf: Path, copy: Path) -> Path:
    """A finished file as kbuild had it before encoding."""
    output_of(["llvm-objcopy-19", "--remove-section=.BTF", str(elf), str(copy)])
    return copy


def encode(encoder: Command, kernel: Kernel, elf: Path, result: Path, *, jobs: int, in_place: bool,
           base: Optional[Path] = None) -> Cost:
    """Write detached BTF to `result`, or put it into a copy of `elf` there."""
    result.unlink(missing_ok=True)
    if in_place:
        shutil.copyfile(elf, result)
        arguments = kernel.pahole_arguments(result, jobs, base, None)
    else:
        arguments = kernel.pahole_arguments(elf, jobs, base, result)
    if base is None:
        warm_memory()
    return measure_encoding(encoder + arguments, result)
