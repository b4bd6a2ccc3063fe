"""All modules, one process each as in kbuild: symtype-pahole beside pahole."""
from pathlib import Path

from devlib.programs import Command, btf_encoders
from encoding import case_name, encode, without_btf
from measure import Cost, Setup, print_heading, print_pair, total, warm

JOBS = 2  # kbuild passes its own job count to every run


def make_base(setup: Setup, name: str, encoder: Command) -> Path:
    """The ELF that kbuild would pass as --btf_base."""
    kernel = setup.kernel
    if not kernel.encodes_in_place:
        return kernel.vmlinux  # its BTF went through resolve_btfids, which no encoder imitates
    # The shipped BTF may be an older pahole's, which would match few of the modules' types.
    base = setup.scratch / f"vmlinux-{name}"
    elf = without_btf(kernel.vmlinux, setup.scratch / "input")
    encode(encoder, kernel, elf, base, jobs=JOBS, in_place=True)
    return base


def run(setup: Setup) -> None:
    kernel, encoders = setup.kernel, btf_encoders(setup.programs)
    modules = kernel.modules(setup.every)
    if not modules:
        print(f"\n{kernel.title} has no modules")
        return
    print_heading(f"{len(modules)} modules of {kernel.title}, in total")
    bases = {name: make_base(setup, name, encoder) for name, encoder in encoders.items()}
    for base in bases.values():
        warm(base)
    for in_place in (False, True) if kernel.encodes_in_place else (False,):
        costs: dict[str, list[Cost]] = {name: [] for name in encoders}
        for module in modules:
            elf = without_btf(module, setup.scratch / "input") if in_place else module
            warm(elf)
            for name, encoder in encoders.items():
                costs[name].append(encode(encoder, kernel, elf, setup.scratch / module.name, jobs=JOBS,
                                          in_place=in_place, base=bases[name]))
            (setup.scratch / module.name).unlink()
        print_pair(case_name(in_place, JOBS), {name: total(each) for name, each in costs.items()})
