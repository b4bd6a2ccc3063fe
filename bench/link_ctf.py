"""Linking the CTF of ctf-objects, and looking up its symbols, beside both versions of GNU ld and libctf."""
import shutil
import statistics
from functools import partial
from pathlib import Path

from devlib.ctf import both_binutils, corpus_objects, ctf_size, encode_command, link_command, without_ctf
from devlib.programs import Command, output_of
from measure import Cost, Setup, measure, print_heading, print_pair, take_turns


def run_link(command: Command, output: Path) -> Cost:
    return measure(command)._replace(output_bytes=ctf_size(output))


def compare_lookups(commands: dict[str, Command], runs: int) -> None:
    """libctf gives the time for every index last. We always look up every index, and give that for opening."""
    rounds = [{name: output_of(command).split() for name, command in commands.items()} for _ in range(runs)]
    titles = ("symbols", "defined, ms", "every index, ms", "opening, ms", "warm by name, ns")
    print(f"\nopening and looking up, CPU time\n{'':<36}" + "".join(f"{title:>18}" for title in titles))
    for name in commands:
        typed, cold, warm, last = (statistics.median(float(row[name][i]) for row in rounds) for i in range(4))
        times = [cold, last, 0] if name.startswith("libctf") else [0, cold, last]
        cells = [f"{typed:.0f}", *(f"{time / 1e6:.2f}" if time else "" for time in times), f"{warm:.1f}"]
        print(f"{name:<36}" + "".join(f"{cell:>18}" for cell in cells))


def run(setup: Setup) -> None:
    versions, objects = both_binutils(setup.scratch), corpus_objects()
    bare = without_ctf(objects, setup.scratch / "bare")
    ours = setup.scratch / "ours.so"
    theirs = {binutils.title: setup.scratch / f"{binutils.title}.so" for binutils in versions}
    print_heading(f"CTF of {len(objects)} objects: what it adds to ld's link, and all of ours; median of {setup.runs}")
    for copies in (8, 1):
        output_of(link_command(versions[0].ld, bare * copies, ours))
        contenders = {"symtype": partial(run_link, encode_command(setup.programs, objects * copies, "--into", ours), ours)}
        for title, ld, _, _ in versions:
            control = setup.scratch / "control.so"
            contenders[title] = partial(run_link, link_command(ld, objects * copies, theirs[title]), theirs[title])
            contenders[f"{title} bare"] = partial(run_link, link_command(ld, bare * copies, control), control)
        costs = take_turns(contenders, setup.runs)
        for title in theirs:
            added = Cost(*(a - b for a, b in zip(costs[title], costs[f"{title} bare"])))
            print_pair(f"{copies}x", {f"ld {title}": added, "symtype": costs["symtype"]})

    output_of(["cmake", "--build", str(setup.programs.parent), "--target", "ctf-lookup-bench"])
    lookup = str(setup.programs.parent / "ctf-lookup-bench")
    commands = {f"libctf {title} on its ld's": [*probe, "time", str(theirs[title])] for title, _, _, probe in versions}
    commands[f"symtype on ld {versions[0].title}'s"] = [lookup, str(theirs[versions[0].title])]
    plain = setup.scratch / "plain.so"
    shutil.copy(ours, plain)
    output_of(encode_command(setup.programs, objects, "--uncompressed", "--into", plain))
    print(f"\nsymtype --uncompressed: {ctf_size(plain)} bytes")
    for title, file in ("symtype's", ours), ("uncompressed", plain):
        commands[f"libctf {versions[0].title} on {title}"] = [*versions[0].probe, "time", str(file)]
        commands[f"symtype on {title}"] = [lookup, str(file)]
    compare_lookups(commands, 5 * setup.runs)
