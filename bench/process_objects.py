"""symtype-objtool beside the tree's own objtool, on the objects of a recorded kernel build."""
import shutil
from functools import partial
from pathlib import Path

from devlib.objtool import KernelBuild, Recording
from devlib.programs import Command
from measure import Cost, measure, print_heading, print_pair, take_turns, total, warm_memory


def process(tool: Command, recording: Recording, scratch: Path) -> Cost:
    copy = scratch / "object.o"
    copy.unlink(missing_ok=True)
    shutil.copyfile(recording.object, copy)
    if recording.object.name == "vmlinux.o":
        warm_memory()
    return measure([*tool, *recording.options, str(copy)])


def run(folder: Path, programs: Path, scratch: Path, runs: int) -> None:
    build = KernelBuild(folder)
    tools = build.tools(programs)

    def costs_of(recording: Recording, turns: int) -> dict[str, Cost]:
        return take_turns({name: partial(process, tool, recording, scratch) for name, tool in tools.items()}, turns)

    print_heading(f"objtool in {folder.name}; vmlinux.o as the median of {runs}")
    others = []
    for recording in build.recordings:
        if recording.object.name == "vmlinux.o":
            print_pair("vmlinux.o", costs_of(recording, runs))
        else:
            others.append(costs_of(recording, 1))
    if others:
        print_pair(f"{len(others)} objects", {name: total([each[name] for each in others]) for name in tools})
