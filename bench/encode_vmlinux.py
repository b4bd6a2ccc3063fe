"""vmlinux with kbuild's flags: symtype-pahole beside pahole."""
from functools import partial

from devlib.programs import btf_encoders
from encoding import case_name, encode, without_btf
from measure import Setup, print_heading, print_pair, take_turns, warm


def run(setup: Setup) -> None:
    kernel, encoders = setup.kernel, btf_encoders(setup.programs)
    result = setup.scratch / "result"
    print_heading(f"vmlinux of {kernel.title}, median of {setup.runs}")
    for in_place in (False, True) if kernel.encodes_in_place else (False,):
        elf = without_btf(kernel.vmlinux, setup.scratch / "input") if in_place else kernel.vmlinux
        warm(elf)
        for jobs in (1, 2):
            contenders = {name: partial(encode, encoder, kernel, elf, result, jobs=jobs, in_place=in_place)
                          for name, encoder in encoders.items()}
            print_pair(case_name(in_place, jobs), take_turns(contenders, setup.runs))
