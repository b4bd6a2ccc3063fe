"""symtype diff on the two x86-64 kernels beside bpftool printing both, and on libraries beside abidiff."""
from functools import partial

from devlib.abidiff import INCOMPATIBLE, LIBRARIES, abidiff_command, symtype_command
from devlib.programs import corpus, peer
from measure import Cost, Setup, measure, print_heading, print_pair, take_turns, total, warm

# A kernel's run takes milliseconds, so it is repeated more often than abidiff's.
MORE_RUNS = 5
DIFFERENT = 1


def compare_kernels(setup: Setup) -> None:
    folders = [corpus(name) for name in ("linux-6.12", "linux-new")]
    old, new = (str(folder / "vmlinux") for folder in folders)
    dumps = [[*peer("bpftool"), "btf", "dump", "file", vmlinux] for vmlinux in (old, new)]

    def print_both() -> Cost:
        return total([measure(dump) for dump in dumps])

    cases = {
        "all": [old, new],
        "all, -j1": [old, new, "-j1"],
        "JSON": [old, new, "--json"],
        "exports": [old, new, "--exports"],
        "one struct": [old, new, "struct list_head"],
        "vmlinuz": [str(folder / "vmlinuz") for folder in folders],
        "DWARF": [old, new, "--dwarf"],
    }
    for folder in folders:
        warm(folder / "vmlinux")
    print_heading(f"Two kernels: bpftool printing both, and our diff; median of {setup.runs * MORE_RUNS}")
    for case, arguments in cases.items():
        ours = partial(measure, [str(setup.programs / "symtype"), "diff", *arguments], DIFFERENT)
        runs = setup.runs * (1 if case == "DWARF" else MORE_RUNS)
        print_pair(case, take_turns({"bpftool": print_both, "symtype": ours}, runs))


def run(setup: Setup) -> None:
    compare_kernels(setup)
    print_heading(f"Pairs of library versions, median of {setup.runs}")
    for library in LIBRARIES:
        contenders = {"abidiff": partial(measure, abidiff_command(library), INCOMPATIBLE),
                      "symtype": partial(measure, symtype_command(setup.programs, library), DIFFERENT)}
        print_pair(library, take_turns(contenders, setup.runs))
