"""What all benchmarks share: timing a process, taking turns, and printing a table."""
import os
import resource
import shlex
import signal
import statistics
import tempfile
import time
from pathlib import Path
from typing import Callable, Mapping, NamedTuple, Sequence

from devlib import ToolError
from devlib.kernel import Kernel
from devlib.programs import Command


class Setup(NamedTuple):
    programs: Path
    kernel: Kernel
    scratch: Path  # empty at the start of each benchmark
    runs: int
    every: int


class Cost(NamedTuple):
    cpu: float  # seconds, user and system, children included
    wall: float
    megabytes: float  # peak resident set, mapped files included; never below this process's own
    output_bytes: float = 0


def measure(command: Command, also_fine: int = 0, most_seconds: int = 0) -> Cost:
    """Run `command` without a shell. It must exit with 0 or `also_fine`, or else its errors are shown.

    With `most_seconds`, it is stopped after that much CPU time, which is then its cost.
    """
    with tempfile.TemporaryFile() as errors:
        actions = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                   (os.POSIX_SPAWN_DUP2, errors.fileno(), 2)]
        start = time.perf_counter()
        process = os.posix_spawn(command[0], command, os.environ, file_actions=actions)
        if most_seconds:
            resource.prlimit(process, resource.RLIMIT_CPU, (most_seconds, most_seconds))
        _, status, usage = os.wait4(process, 0)
        wall = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) not in (0, also_fine, -signal.SIGKILL if most_seconds else 0):
            errors.seek(0)
            raise ToolError(f"status {os.waitstatus_to_exitcode(status)} from {shlex.join(command)}\n"
                            + errors.read().decode(errors="replace"))
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * 1024 / 1e6)


def warm(path: Path) -> None:
    """Bring a file into the page cache, so that whoever runs first does not pay for the disk."""
    with open(path, "rb") as file:
        while file.read(1 << 20):
            pass


def warm_memory() -> None:
    """A virtual machine gives idle memory back to its host, and whoever uses it next waits for it."""
    measure(["/bin/dd", "if=/dev/zero", "of=/dev/null", "bs=1500M", "count=1"])


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*(statistics.median(column) for column in zip(*costs)))


def take_turns(contenders: Mapping[str, Callable[[], Cost]], runs: int) -> dict[str, Cost]:
    """Each contender's medians. They alternate, so that a busy spell hits all of them."""
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(runs)]
    return {name: median([costs[name] for costs in rounds]) for name in contenders}


def total(costs: Sequence[Cost]) -> Cost:
    cpu, wall, megabytes, output_bytes = zip(*costs)
    return Cost(sum(cpu), sum(wall), max(megabytes), sum(output_bytes))


def print_heading(title: str) -> None:
    print(f"\n{title}\n{'':<32}{'CPU s':>10}{'wall s':>10}{'peak MB':>10}{'output bytes':>14}", flush=True)


def print_pair(case: str, costs: Mapping[str, Cost]) -> None:
    """Two rows of figures, then the first divided by the second."""
    for name, cost in costs.items():
        print(f"{case:<16}{name:<16}{cost.cpu:>10.3f}{cost.wall:>10.3f}{cost.megabytes:>10.0f}"
              f"{cost.output_bytes:>14.0f}")
    first, second = costs.values()
    ratios = "".join(f"{a / b:>9.1f}x" for a, b in zip(first[:3], second[:3]))
    sizes = f"{first.output_bytes / second.output_bytes:>13.3f}x" if second.output_bytes else ""
    print(f"{case:<16}{'ratio':<16}{ratios}{sizes}", flush=True)
